# Runs on: 2.0.0
import paddle

slow = paddle.ParamAttr(learning_rate=0.5)  # In place of a group with its own rate.
w = paddle.create_parameter([1], "float32", is_bias=True, attr=slow)  # It starts at 0.
w.sum().backward()
paddle.optimizer.SGD(0.1, parameters=[w]).step()
print(w.numpy())
