# Runs on: 3.3.1
import paddle

model = paddle.nn.Linear(2, 1)
sgd = paddle.optimizer.SGD(learning_rate=0.1, parameters=model.parameters())
model(paddle.ones([1, 2])).sum().backward()
sgd.step()
sgd.clear_grad()
print(model.bias.numpy())
