# Runs on: 3.3.1
import numpy as np
import paddle


class Samples(paddle.io.IterableDataset):
    def __iter__(self):  # The body of your old generator.
        for number in range(4):
            yield np.float32([number]), np.int64([number % 2])


for x, label in paddle.io.DataLoader(Samples(), batch_size=2):
    print(x.tolist(), label.tolist())
