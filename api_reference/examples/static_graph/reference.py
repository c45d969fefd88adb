# Runs on: reference
import torch

import paddle_ref

# The reference has no static graph. This is the same step, run eagerly.
w = torch.zeros(2, requires_grad=True)
clip = paddle_ref.nn.ClipGradByGlobalNorm(1.0)
sgd = paddle_ref.optimizer.SGD(1.0, parameters=[w], grad_clip=clip)

(w @ torch.tensor([3.0, 4.0])).backward()
sgd.step()
print("gradients:", w.grad.numpy())
print("clipped:  ", -w.detach().numpy().round(4))
