# Runs on: from 2.0
import numpy as np
import paddle

zeros = paddle.nn.initializer.Constant(0.0)
a = paddle.create_parameter([2], "float32", default_initializer=zeros)
b = paddle.create_parameter([1], "float32", default_initializer=zeros)
clip = paddle.nn.ClipGradByNorm(clip_norm=6.5)
sgd = paddle.optimizer.SGD(1.0, parameters=[a, b], grad_clip=clip)

loss = paddle.sum(a * paddle.to_tensor([3.0, 4.0]))
loss += paddle.sum(b * paddle.to_tensor([12.0]))
loss.backward()
print("gradients:", np.array(a.grad), np.array(b.grad))
sgd.step()  # From zero at rate 1, a weight is minus its clipped gradient.
print("clipped:  ", -a.numpy().round(4), -b.numpy().round(4))
