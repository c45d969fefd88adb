# Runs on: from 2.0
from paddle import nn

model = nn.Sequential(nn.Conv2D(3, 8, 3), nn.BatchNorm2D(8))
weight = model[1].weight
model = nn.SyncBatchNorm.convert_sync_batchnorm(model)
print(type(model[1]).__name__, model[1].weight is weight)
