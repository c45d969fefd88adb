# Runs on: 1.8.5
import numpy as np
from paddle import fluid

with fluid.dygraph.guard(fluid.CPUPlace()):
    zeros = fluid.initializer.Constant(0.0)
    model = fluid.dygraph.Layer()
    a = model.create_parameter([2], default_initializer=zeros)
    b = model.create_parameter([1], default_initializer=zeros)
    clip = fluid.clip.GradientClipByGlobalNorm(1.0, need_clip=lambda p: p is not b)
    sgd = fluid.optimizer.SGD(1.0, parameter_list=[a, b], grad_clip=clip)

    to_variable = fluid.dygraph.to_variable
    loss = fluid.layers.reduce_sum(a * to_variable(np.float32([3.0, 4.0])))
    loss += fluid.layers.reduce_sum(b * to_variable(np.float32([12.0])))
    loss.backward()
    print("gradients:", a.gradient(), b.gradient())
    sgd.minimize(loss)
    print("clipped:  ", -a.numpy().round(4), -b.numpy().round(4))
