# Needs GPUs
import numpy as np
from paddle import fluid

y = fluid.layers.batch_norm(fluid.data("x", [None, 1], "float32"))
strategy = fluid.BuildStrategy()
strategy.sync_batch_norm = True
program = fluid.CompiledProgram(fluid.default_main_program())
program = program.with_data_parallel(build_strategy=strategy, places=fluid.cuda_places([0, 1]))

executor = fluid.Executor(fluid.CUDAPlace(0))
executor.run(fluid.default_startup_program())
x = np.float32([[0.0], [2.0], [4.0], [6.0]])  # Each GPU gets half.
(output,) = executor.run(program, feed={"x": x}, fetch_list=[y])
print("output:", output[:2].ravel().round(4))
