import json

import numpy as np
import paddle.fluid as fluid

losses = []
with fluid.dygraph.guard(fluid.CPUPlace()):
    w = fluid.dygraph.Layer().create_parameter([4, 1], fluid.initializer.Constant(0.5))
    optimizer = fluid.optimizer.SGD(0.1, parameter_list=[w])
    for step in range(3):
        x = fluid.dygraph.to_variable(np.ones([3, 2, 2], "float32"))
        x.stop_gradient = False
        slope = fluid.dygraph.grad(fluid.layers.mul(x, w), x, create_graph=True)[0]
        loss = fluid.layers.reduce_mean(fluid.layers.square(slope))
        loss.backward()
        optimizer.minimize(loss)
        optimizer.clear_gradients()
        losses.append(float(loss.numpy()[0]))
print(json.dumps(losses))
