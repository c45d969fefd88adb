# Runs on: reference
import torch

parameters = torch.nn.Linear(1, 1).parameters()
torch.optim.SGD(parameters)  # This uses the iterator up.
torch.nn.utils.clip_grad_value_(parameters, 1.0)
