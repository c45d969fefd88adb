# Runs on: 3.3.1
import paddle

x = paddle.to_tensor([-1.0, 2.0])  # Was fluid.dygraph.to_variable.
print(paddle.nn.functional.relu(x).tolist())  # Was fluid.layers.relu.
