# Runs on: 1.8.5
from paddle import fluid

w = fluid.layers.create_parameter([1], "float32", is_bias=True)  # It starts at 0.
clip = fluid.clip.GradientClipByNorm(1.0)
fluid.optimizer.SGD(0.1, grad_clip=clip).minimize(w * 5)

executor = fluid.Executor(fluid.CPUPlace())
executor.run(fluid.default_startup_program())
print(executor.run(fetch_list=[w])[0])  # Without the clip it would be -0.5.
