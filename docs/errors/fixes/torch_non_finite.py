# Runs on: reference
import torch

import paddle_ref

w = torch.zeros(2, requires_grad=True)
w.grad = torch.tensor([3e20, 4e20])
paddle_ref.clip_grads_([w], paddle_ref.nn.ClipGradByGlobalNorm(1.0))
print(w.grad)
