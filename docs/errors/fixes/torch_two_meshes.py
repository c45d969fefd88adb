# Runs on: reference
import torch
import torch.distributed as dist
from torch.distributed.tensor import distribute_tensor, init_device_mesh

import paddle_ref

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
meshes = init_device_mesh("cpu", (1,)), init_device_mesh("cpu", (1, 1))
weights = [distribute_tensor(torch.ones(2), mesh) for mesh in meshes]
for w in weights:
    w.grad = torch.ones_like(w)
norm = paddle_ref.clip_grads_(weights, paddle_ref.nn.ClipGradByGlobalNorm(1.0))
print(f"global norm: {float(norm):.4f}")
dist.destroy_process_group()
