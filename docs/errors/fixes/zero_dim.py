# Runs on: 3.3.1
import paddle

loss = paddle.to_tensor([1.0, 2.0]).mean()
print(loss.item())
