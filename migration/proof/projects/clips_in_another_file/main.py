import json

import numpy as np
import paddle.fluid as fluid
from network import layer
from scores import mean_of

x = fluid.data("x", [None, 2])
loss = fluid.layers.mean(fluid.layers.square(layer(layer(x, 3, 5.0), 1, 0.1) - 4))
fluid.optimizer.SGD(0.1).minimize(loss)
exe = fluid.Executor(fluid.CPUPlace())
exe.run(fluid.default_startup_program())
feed = {"x": np.array([[1, 2], [3, -1]], "float32")}
losses = [exe.run(feed=feed, fetch_list=[loss])[0] for step in range(4)]
print(json.dumps([mean_of(losses[:count], fluid.metrics.Accuracy()) for count in (1, 2, 4)]))
