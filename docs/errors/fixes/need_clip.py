# Runs on: 2.0, 3.3
import paddle

clipped = paddle.create_parameter([1], "float32", is_bias=True)  # Both start at 0.
exempt = paddle.create_parameter(
    [1], "float32", is_bias=True, attr=paddle.ParamAttr(need_clip=False)
)
clip = paddle.nn.ClipGradByGlobalNorm(1.0)
sgd = paddle.optimizer.SGD(1.0, parameters=[clipped, exempt], grad_clip=clip)
(4 * clipped + 4 * exempt).sum().backward()
sgd.step()
print(clipped.numpy(), exempt.numpy())
