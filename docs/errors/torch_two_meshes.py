# Runs on: reference
import torch
import torch.distributed as dist
from torch.distributed.tensor import distribute_tensor, init_device_mesh

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
meshes = init_device_mesh("cpu", (1,)), init_device_mesh("cpu", (1, 1))
weights = [distribute_tensor(torch.ones(2), mesh) for mesh in meshes]
for w in weights:
    w.grad = torch.ones_like(w)
torch.nn.utils.clip_grad_norm_(weights, 1.0)
