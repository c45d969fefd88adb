import numpy as np
import paddle
from task import CHANGES

paddle.enable_static()
x = paddle.static.data("x", [None, 1], lod_level=1)
loader = paddle.base.io.DataLoader.from_generator([x], capacity=2, iterable=False)
loss = paddle.mean(paddle.static.nn.fc(paddle.static.nn.sequence_pool(x, "max"), 1))
paddle.optimizer.SGD(0.1).minimize(loss)
cut = 1 if "other-lengths" in CHANGES else 2
rows = [1.0, 2.0, 3.0]
loader.set_sample_list_generator(lambda: ([(rows[:n],), (rows[n:],)] for n in (2, cut, 2)))
executor = paddle.static.Executor(paddle.CPUPlace())
executor.run(paddle.static.default_startup_program())
loader.start()
while True:
    (value,) = executor.run(fetch_list=[loss])
    assert isinstance(value, np.ndarray)
