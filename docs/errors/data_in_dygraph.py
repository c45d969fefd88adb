# Runs on: 3.3.1
import paddle

paddle.static.data("x", [None, 2])
