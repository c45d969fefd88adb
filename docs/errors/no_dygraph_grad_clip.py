# Runs on: 1.8.5
from paddle.fluid.dygraph_grad_clip import GradClipByNorm

GradClipByNorm(1.0)
