# Runs on: 2.6, 3.3
import numpy as np
import paddle

paddle.enable_static()
doubled = paddle.static.data("x", [None]) * 2
program = paddle.static.default_main_program()  # Run it as it is, on one device.
print(paddle.static.Executor().run(program, {"x": np.float32([1, 2])}, [doubled])[0])
