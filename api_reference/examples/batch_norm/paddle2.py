# Runs on: from 2.0
import paddle

layer = paddle.nn.BatchNorm1D(1, momentum=0.9)
y = layer(paddle.to_tensor([[0.0], [4.0]]))
print("output:", y.numpy().ravel().round(4))
print("running:", layer._mean.numpy().round(4), layer._variance.numpy().round(4))
