# Runs on: 2.0.0
import paddle

paddle.nn.ClipGradByGlobalNorm(1.0, need_clip=lambda p: True)
