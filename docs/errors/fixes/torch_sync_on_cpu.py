# Runs on: reference
import torch
import torch.distributed as dist

import paddle_ref

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
model = paddle_ref.nn.SyncBatchNorm.convert_sync_batchnorm(torch.nn.SyncBatchNorm(1))
parallel = torch.nn.parallel.DistributedDataParallel(model)
print(parallel(torch.tensor([[1.0], [3.0]])).detach().flatten())
dist.destroy_process_group()
