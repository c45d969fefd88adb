# Runs on: 3.3.1
import numpy as np
import paddle

paddle.enable_static()
x = paddle.static.data("x", [None, 2])
executor = paddle.static.Executor(paddle.CPUPlace())
print(executor.run(feed={"x": np.float32([[1, 2]])}, fetch_list=[x * 2])[0])
