# Runs on: reference
import torch

model = torch.nn.Linear(1, 1)
parameters = list(model.parameters())
torch.optim.SGD(parameters)
model(torch.tensor([5.0])).backward()
torch.nn.utils.clip_grad_value_(parameters, 1.0)
print(model.weight.grad)
