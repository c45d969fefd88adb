import os

from task import CHANGES, HIGH, LOW, batches

if "old-ir" in CHANGES:
    os.environ["FLAGS_enable_pir_api"] = "0"  # noqa: SIM112

import paddle
from network import Net, make_optimizer

paddle.enable_static()
x = paddle.static.data("x", [None, 5])
label = paddle.static.data("label", [None, 1], "int64")
loss = Net()(x, label)
if "old-ir" in CHANGES:
    assert isinstance(loss, paddle.static.Variable)
optimizer = make_optimizer()
if "by-hand" in CHANGES:
    pairs = optimizer.backward(loss)
    optimizer.apply_gradients([(p, paddle.clip(gradient, LOW, HIGH)) for p, gradient in pairs])
else:
    optimizer.minimize(loss)

executor = paddle.static.Executor(paddle.CPUPlace())
with paddle.static.scope_guard(paddle.static.Scope()):
    executor.run(paddle.static.default_startup_program())
    for batch in batches():
        (value,) = executor.run(feed=dict(zip(("x", "label"), batch)), fetch_list=[loss])
