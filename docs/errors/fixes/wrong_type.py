# Runs on: 1.7.2
import numpy as np
from paddle import fluid
from paddle.fluid.dygraph_grad_clip import GradClipByGlobalNorm

with fluid.dygraph.guard(fluid.CPUPlace()):
    clip = GradClipByGlobalNorm(1.0, dtype="float64")
    [(_, grad)] = clip([(None, fluid.dygraph.to_variable(np.float64([3, 4])))])
    print(grad.numpy())
