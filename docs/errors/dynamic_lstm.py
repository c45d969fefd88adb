# Runs on: 2.5.2
import paddle
from paddle import fluid

paddle.enable_static()
fluid.layers.dynamic_lstm(paddle.static.data("x", [None, 16], lod_level=1), size=16)
