# Runs on: 3.3.1
import paddle

paddle.optimizer.SGD(learning_rate=0.1)
