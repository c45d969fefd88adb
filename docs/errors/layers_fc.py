# Runs on: 2.5.2
import paddle
from paddle import fluid

paddle.enable_static()
fluid.layers.fc(paddle.static.data("x", [None, 2]), size=3, act="relu")
