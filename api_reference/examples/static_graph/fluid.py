# Runs on: up to 1.8
import numpy as np
from paddle import fluid

zeros = fluid.initializer.Constant(0.0)
w = fluid.layers.create_parameter([2], "float32", default_initializer=zeros)
loss = fluid.layers.reduce_sum(w * fluid.data("x", [2], "float32"))
# After the network is built, and before minimize.
fluid.clip.set_gradient_clip(fluid.clip.GradientClipByGlobalNorm(1.0))
fluid.optimizer.SGD(1.0).minimize(loss)

executor = fluid.Executor(fluid.CPUPlace())
executor.run(fluid.default_startup_program())
x = np.float32([3.0, 4.0])  # Also the gradient of w.
executor.run(feed={"x": x})
weight = np.array(fluid.global_scope().find_var(w.name).get_tensor())
print("gradients:", x)
print("clipped:  ", -weight.round(4))
