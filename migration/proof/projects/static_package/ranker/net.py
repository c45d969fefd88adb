import numpy as np

from . import common
from .common import Given, layers

try:
    from paddle.fluid.incubate.fleet.parameter_server.pslib import fleet
except ImportError:
    from paddle.fluid.incubate.fleet.parameter_server.pslib import fleet

ACTIVATIONS = {"tanh": layers.tanh, "relu": layers.relu}


def weights(*shape):
    values = np.random.RandomState(len(shape) + shape[0]).randn(*shape).astype("float32")
    return common.fluid.ParamAttr(initializer=Given(values))


def build_loss(x, y, options):
    hidden = ACTIVATIONS[options["act"]](layers.fc(x, 5, param_attr=weights(4, 5)))
    if options["pool"]:
        fleet.init()
        hidden = layers.lstm(hidden, None, None, 4, 5, 1)[0]
    return layers.mse_loss(layers.fc(hidden, 1, param_attr=weights(5, 1)), y)
