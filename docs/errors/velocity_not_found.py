# Runs on: 3.3.1
import paddle

w = paddle.create_parameter([1], "float32", name="w")
momentum = paddle.optimizer.Momentum(0.1, parameters=[w])
w.sum().backward()
momentum.step()
saved = {"w_MomentumOptimizer_0_velocity_0": paddle.to_tensor([4.0])}  # As 1.7 named it.
momentum.set_state_dict(saved)
