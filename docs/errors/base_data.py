# Runs on: 3.3.1
from paddle import base as fluid

fluid.layers.data("x", [2])
