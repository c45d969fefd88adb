import numpy as np
import paddle.fluid as fluid

x = fluid.data("x", [None, 2])
y = fluid.data("y", [None, 1])
guess = fluid.layers.fc(x, 1, param_attr=fluid.initializer.Constant(0.5))
loss = fluid.layers.mean(fluid.layers.square_error_cost(guess, y))
fluid.clip.set_gradient_clip(fluid.clip.GradientClipByGlobalNorm(1.0))
fluid.optimizer.SGD(0.1).minimize(loss)

executor = fluid.Executor(fluid.CPUPlace())
executor.run(fluid.default_startup_program())
batch = {"x": np.float32([[1, 2], [3, 4]]), "y": np.float32([[5], [11]])}
for _ in range(5):
    print(executor.run(feed=batch, fetch_list=[loss])[0].item())
