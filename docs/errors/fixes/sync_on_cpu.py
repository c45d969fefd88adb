# Runs on: 2.0, 3.3
import paddle

model = paddle.nn.Sequential(paddle.nn.BatchNorm2D(1))
if paddle.get_device() != "cpu":
    model = paddle.nn.SyncBatchNorm.convert_sync_batchnorm(model)
print(model(paddle.to_tensor([1.0, 3.0]).reshape([2, 1, 1, 1])).numpy().ravel().round(3))
