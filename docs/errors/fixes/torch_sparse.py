# Runs on: reference
import torch

import paddle_ref

table = torch.nn.Embedding(3, 1, sparse=True)
table(torch.tensor([0, 0, 2])).sum().backward()
paddle_ref.clip_grads_(table.parameters(), paddle_ref.nn.ClipGradByGlobalNorm(1.0))
print(table.weight.grad.to_dense().flatten())
