# Runs on: 2.0, 3.3
import paddle

w = paddle.create_parameter([2], "float32")
[(_, grad)] = paddle.nn.ClipGradByValue(max=2, min=-1)([(w, paddle.to_tensor([-3.0, 4.0]))])
print(grad.numpy())
