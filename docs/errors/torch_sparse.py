# Runs on: reference
import torch

table = torch.nn.Embedding(3, 1, sparse=True)
table(torch.tensor([0, 0, 2])).sum().backward()
torch.nn.utils.clip_grad_norm_(table.parameters(), 1.0)
