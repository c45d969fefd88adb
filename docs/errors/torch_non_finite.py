# Runs on: reference
import torch

w = torch.zeros(2, requires_grad=True)
w.grad = torch.tensor([3e20, 4e20])
torch.nn.utils.clip_grad_norm_(w, 1.0, error_if_nonfinite=True)
