# Runs on: 2.0.0, 2.6.2, 3.3.1
from paddle import nn

model = nn.Sequential(nn.Conv2D(3, 8, 3), nn.BatchNorm2D(8))
weight = model[1].weight
model = nn.SyncBatchNorm.convert_sync_batchnorm(model)
print(type(model[1]).__name__, model[1].weight is weight)
