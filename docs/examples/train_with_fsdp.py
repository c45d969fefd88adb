import torch
import torch.distributed as dist
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard

import paddle_ref

dist.init_process_group("gloo")
rank, size = dist.get_rank(), dist.get_world_size()
torch.manual_seed(0)
model = torch.nn.Linear(4, 2)
x, y = torch.randn(16, 4), torch.randn(16, 2)

fully_shard(model, mesh=init_device_mesh("cpu", (size,)))
optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
handle = paddle_ref.attach_grad_clip(optimizer, paddle_ref.nn.ClipGradByGlobalNorm(0.1))

for _ in range(2):
    optimizer.zero_grad()
    torch.nn.functional.mse_loss(model(x[rank::size]), y[rank::size]).backward()
    optimizer.step()
print("norm before clipping:", handle.last_norm.item())
dist.destroy_process_group()
