# Runs on: 2.0.0
import paddle

w = paddle.create_parameter([1], "float32")
paddle.optimizer.SGD(0.1, parameters=[{"params": [w]}]).step()
