# Runs on: 3.3.1
import numpy as np
import paddle

w = paddle.create_parameter([1], "float32")
schedule = paddle.optimizer.lr.PiecewiseDecay([100], [0.1, 0.01])
sgd = paddle.optimizer.SGD(schedule, parameters=[w])
sgd.set_state_dict({"global_step": np.array([150])})  # As fluid saved it.
