# Runs on: 1.8.5
from paddle import fluid

loss = fluid.layers.create_parameter([1], "float32")
fluid.optimizer.SGD(0.1).minimize(loss, grad_clip=fluid.clip.GradientClipByNorm(1.0))
