# Runs on: reference
import torch

import paddle_ref
from paddle_ref.fluid.dygraph_grad_clip import GradClipByValue

a = torch.zeros(2, requires_grad=True)
b = torch.zeros(1, requires_grad=True)
clip = GradClipByValue(-1.0, 2.0)
sgd = paddle_ref.fluid.optimizer.SGDOptimizer(1.0, parameter_list=[a, b])

loss = a @ torch.tensor([-3.0, 0.5]) + b @ torch.tensor([4.0])
loss.backward()
print("gradients:", a.grad.numpy(), b.grad.numpy())
sgd.minimize(loss, grad_clip=clip)
print("clipped:  ", -a.detach().numpy().round(4), -b.detach().numpy().round(4))
