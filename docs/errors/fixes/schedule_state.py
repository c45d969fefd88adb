# Runs on: 3.3.1
import numpy as np
import paddle

saved = {"global_step": np.array([150])}  # As fluid saved it.
w = paddle.create_parameter([1], "float32")
schedule = paddle.optimizer.lr.PiecewiseDecay([100], [0.1, 0.01])
sgd = paddle.optimizer.SGD(schedule, parameters=[w])
schedule.step(saved.pop("global_step").item())
sgd.set_state_dict({**saved, "LR_Scheduler": schedule.state_dict()})
print(sgd.get_lr())
