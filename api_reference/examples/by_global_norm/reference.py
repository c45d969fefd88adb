# Runs on: reference
import torch

import paddle_ref

a = torch.zeros(2, requires_grad=True)
b = torch.zeros(1, requires_grad=True)
clip = paddle_ref.nn.ClipGradByGlobalNorm(clip_norm=6.5)
sgd = paddle_ref.optimizer.SGD(1.0, parameters=[a, b], grad_clip=clip)

loss = a @ torch.tensor([3.0, 4.0]) + b @ torch.tensor([12.0])
loss.backward()
print("gradients:", a.grad.numpy(), b.grad.numpy())
sgd.step()
print("clipped:  ", -a.detach().numpy().round(4), -b.detach().numpy().round(4))
