# Runs on: 3.3.1
from paddle import base as fluid

fluid.clip.GradientClipByGlobalNorm(1.0)
