# Runs on: 3.3.1
import paddle.fluid as fluid

print(fluid)
