# Runs on: 1.8.5
import paddle

paddle.enable_static()
