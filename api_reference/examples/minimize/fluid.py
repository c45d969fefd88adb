# Runs on: 1.7.2
import numpy as np
from paddle import fluid
from paddle.fluid.dygraph_grad_clip import GradClipByValue

with fluid.dygraph.guard(fluid.CPUPlace()):
    zeros = fluid.initializer.Constant(0.0)
    model = fluid.dygraph.Layer()
    a = model.create_parameter([2], default_initializer=zeros)
    b = model.create_parameter([1], default_initializer=zeros)
    clip = GradClipByValue(-1.0, 2.0)  # The minimum comes first.
    sgd = fluid.optimizer.SGD(1.0, parameter_list=[a, b])

    to_variable = fluid.dygraph.to_variable
    loss = fluid.layers.reduce_sum(a * to_variable(np.float32([-3.0, 0.5])))
    loss += fluid.layers.reduce_sum(b * to_variable(np.float32([4.0])))
    loss.backward()
    print("gradients:", a.gradient(), b.gradient())
    sgd.minimize(loss, grad_clip=clip)
    print("clipped:  ", -a.numpy().round(4), -b.numpy().round(4))
