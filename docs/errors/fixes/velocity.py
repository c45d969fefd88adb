# Runs on: 3.3.1
import paddle

w = paddle.create_parameter([1], "float32", name="w")
momentum = paddle.optimizer.Momentum(0.1, momentum=0.5, parameters=[w])
saved = {"w_MomentumOptimizer_0_velocity_0": paddle.to_tensor([4.0])}  # As 1.7 named it.
momentum.set_state_dict({k.replace("_MomentumOptimizer_0", ""): v for k, v in saved.items()})
w.sum().backward()
momentum.step()
print(momentum.state_dict()["w_velocity_0"].tolist())  # 0.5 * 4 + 1
