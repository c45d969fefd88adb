# Runs on: 3.3.1
import paddle

paddle.fluid.layers.relu(paddle.ones([2]))
