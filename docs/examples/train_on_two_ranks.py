import torch
import torch.distributed as dist

import paddle_ref

dist.init_process_group("gloo")
torch.manual_seed(dist.get_rank())
model = torch.nn.Sequential(torch.nn.Conv2d(3, 8, 3), paddle_ref.nn.BatchNorm2D(8))
model = paddle_ref.nn.SyncBatchNorm.convert_sync_batchnorm(model)
model = torch.nn.parallel.DistributedDataParallel(model)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
paddle_ref.attach_grad_clip(optimizer, paddle_ref.nn.ClipGradByGlobalNorm(1.0))

for _ in range(10):
    optimizer.zero_grad()
    model(torch.randn(2, 3, 8, 8)).square().mean().backward()
    optimizer.step()
dist.destroy_process_group()
