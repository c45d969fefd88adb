# Runs on: 3.3.1
import paddle

paddle.io.DataLoader.from_generator(capacity=4, return_list=True)
