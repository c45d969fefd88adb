# Runs on: 2.0.0
import paddle

w = paddle.create_parameter([1], "float32")
paddle.nn.ClipGradByValue(-1, 2)([(w, paddle.ones([1]))])
