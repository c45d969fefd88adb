# Runs on: from 2.0
import numpy as np
import paddle

paddle.enable_static()
zeros = paddle.nn.initializer.Constant(0.0)
w = paddle.static.create_parameter([2], "float32", default_initializer=zeros)
loss = paddle.sum(w * paddle.static.data("x", [2], "float32"))
clip = paddle.nn.ClipGradByGlobalNorm(1.0)
paddle.optimizer.SGD(1.0, grad_clip=clip).minimize(loss)

executor = paddle.static.Executor(paddle.CPUPlace())
executor.run(paddle.static.default_startup_program())
x = np.float32([3.0, 4.0])  # Also the gradient of w.
executor.run(feed={"x": x})
weight = np.array(paddle.static.global_scope().find_var(w.name).get_tensor())
print("gradients:", x)
print("clipped:  ", -weight.round(4))
