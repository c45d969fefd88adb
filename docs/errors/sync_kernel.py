# Runs on: 3.3.1
import paddle

paddle.nn.SyncBatchNorm(1)(paddle.ones([2, 1]))
