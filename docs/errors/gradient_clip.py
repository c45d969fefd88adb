# Runs on: 1.8.5
from paddle import fluid

fluid.ParamAttr(gradient_clip=fluid.clip.GradientClipByNorm(1.0))
