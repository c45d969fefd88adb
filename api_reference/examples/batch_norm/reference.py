# Runs on: reference
import torch

import paddle_ref

layer = paddle_ref.nn.BatchNorm1D(1, momentum=0.9)
y = layer(torch.tensor([[0.0], [4.0]]))
print("output:", y.detach().numpy().ravel().round(4))
print("running:", layer._mean.numpy().round(4), layer._variance.numpy().round(4))
