# Runs on: 2.5.2
from paddle import fluid

weights, optimizer_state = fluid.dygraph.load_dygraph("model")
