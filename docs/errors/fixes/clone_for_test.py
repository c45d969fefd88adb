# Runs on: 3.3.1
import numpy as np
import paddle

paddle.enable_static()
with paddle.pir_utils.OldIrGuard():
    x = paddle.nn.functional.dropout(paddle.static.data("x", [None, 1]))
    guess = paddle.static.nn.fc(x, 1).mean()
    test_program = paddle.static.default_main_program().clone(for_test=True)
    paddle.optimizer.SGD(0.1).minimize(guess)

    executor = paddle.static.Executor(paddle.CPUPlace())
    executor.run(paddle.static.default_startup_program())
    zeros = {"x": np.zeros([1, 1], "float32")}
    executor.run(feed=zeros)
    print(executor.run(test_program, zeros, [guess])[0])  # The bias, after one step from 0.
