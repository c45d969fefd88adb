# Runs on: 3.3.1
import paddle

table = paddle.nn.Embedding(3, 1, sparse=False, weight_attr=paddle.nn.initializer.Constant(0))
clip = paddle.nn.ClipGradByValue(1.0)
sgd = paddle.optimizer.SGD(0.1, parameters=table.parameters(), grad_clip=clip)
table(paddle.to_tensor([[0], [0], [2]])).sum().backward()
sgd.step()
print(table.weight.numpy().ravel())
