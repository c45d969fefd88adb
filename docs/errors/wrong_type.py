# Runs on: 1.7.2
import numpy as np
from paddle import fluid
from paddle.fluid.dygraph_grad_clip import GradClipByGlobalNorm

with fluid.dygraph.guard(fluid.CPUPlace()):
    GradClipByGlobalNorm(1.0)([(None, fluid.dygraph.to_variable(np.float64([3, 4])))])
