# Runs on: 2.5, 3.3
import paddle

paddle.enable_static()
x = paddle.static.data("x", [None, 2])
print(list(paddle.static.nn.fc(x, size=3, activation="relu").shape))
