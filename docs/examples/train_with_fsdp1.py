import torch
import torch.distributed as dist
from torch.distributed.fsdp import FullyShardedDataParallel

dist.init_process_group("gloo")
rank, size = dist.get_rank(), dist.get_world_size()
torch.manual_seed(0)
model = torch.nn.Linear(4, 2)
x, y = torch.randn(16, 4), torch.randn(16, 2)

model = FullyShardedDataParallel(model, device_id=torch.device("cpu"))
optimizer = torch.optim.SGD(model.parameters(), lr=0.5)

for _ in range(2):
    optimizer.zero_grad()
    torch.nn.functional.mse_loss(model(x[rank::size]), y[rank::size]).backward()
    norm = model.clip_grad_norm_(0.1)
    optimizer.step()
print("norm before clipping:", norm.item())
dist.destroy_process_group()
