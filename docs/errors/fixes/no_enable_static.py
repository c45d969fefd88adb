# Runs on: 1.8, 3.3
import paddle

if hasattr(paddle, "enable_static"):
    paddle.enable_static()
print(paddle.__version__)
