# Runs on: 2.5, 3.3
import paddle

paddle.save(paddle.nn.Linear(2, 1).state_dict(), "model.pdparams")  # Stands for your file.

model = paddle.nn.Linear(2, 1)
missing, unexpected = model.set_state_dict(paddle.load("model.pdparams"))
print("missing:", missing, "unexpected:", unexpected)
