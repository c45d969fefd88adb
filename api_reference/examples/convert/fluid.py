# Needs GPUs
from paddle import fluid

# fluid has no converter: one flag synchronizes every batch_norm of a static graph.
image = fluid.data("image", [None, 3, 8, 8], "float32")
loss = fluid.layers.mean(fluid.layers.batch_norm(fluid.layers.conv2d(image, 8, 3)))
fluid.optimizer.SGD(0.1).minimize(loss)
strategy = fluid.BuildStrategy()
strategy.sync_batch_norm = True
program = fluid.CompiledProgram(fluid.default_main_program()).with_data_parallel(
    loss_name=loss.name, build_strategy=strategy, places=fluid.cuda_places()
)
