# Runs on: 3.3.1
import paddle

w = paddle.create_parameter([2], "float32", is_bias=True)  # It starts at 0.
sgd = paddle.optimizer.SGD(1.0, parameters=[w], grad_clip=paddle.nn.ClipGradByGlobalNorm(1.0))
(w * paddle.to_tensor([3.0, 4.0])).sum().backward()
sgd.step()
print(w.numpy().round(4))
