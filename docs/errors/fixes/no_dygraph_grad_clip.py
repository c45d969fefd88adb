# Runs on: 1.8.5
import numpy as np
from paddle import fluid

with fluid.dygraph.guard(fluid.CPUPlace()):
    w = fluid.layers.create_parameter([2], "float32", is_bias=True)  # It starts at 0.
    clip = fluid.clip.GradientClipByValue(max=2, min=-1)  # Was GradClipByValue(-1, 2).
    loss = fluid.layers.reduce_sum(w * fluid.dygraph.to_variable(np.float32([-3, 4])))
    loss.backward()
    fluid.optimizer.SGD(1.0, parameter_list=[w], grad_clip=clip).minimize(loss)
    print(w.numpy())
