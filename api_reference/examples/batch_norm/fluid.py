# Runs on: 1.7 to 1.8
import numpy as np
from paddle import fluid

with fluid.dygraph.guard(fluid.CPUPlace()):
    layer = fluid.dygraph.BatchNorm(1, momentum=0.9)
    y = layer(fluid.dygraph.to_variable(np.float32([[0.0], [4.0]])))
    print("output:", y.numpy().ravel().round(4))
    print("running:", layer._mean.numpy().round(4), layer._variance.numpy().round(4))
