# Runs on: 2.0.0
import paddle

paddle.nn.SyncBatchNorm(1)(paddle.ones([2, 1]))
