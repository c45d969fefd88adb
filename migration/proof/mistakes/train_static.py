"""The recipe of the porting guide, as a static program."""

from collections.abc import Iterator

import numpy as np
import paddle
from images import samples
from paddle import nn

paddle.enable_static()
paddle.seed(1)


def network(is_training: bool) -> paddle.Tensor:
    images = paddle.static.data("images", [None, 3, 8, 8])
    labels = paddle.static.data("labels", [None, 1], "int64")
    features = nn.Conv2D(3, 16, 3, padding=1, bias_attr=False)(images)
    norm = nn.BatchNorm2D(16, momentum=0.9)
    norm.training = is_training
    features = nn.functional.relu(norm(features))
    features = features.mean(axis=[2, 3])
    features = nn.functional.gelu(nn.Linear(16, 16)(features))
    features = nn.functional.dropout(features, 0.2, training=is_training)
    return nn.functional.cross_entropy(nn.Linear(16, 3)(features), labels)


with paddle.utils.unique_name.guard():
    loss = network(is_training=True)
testing = paddle.static.Program()
with (
    paddle.utils.unique_name.guard(),
    paddle.static.program_guard(testing, paddle.static.Program()),
):
    test_loss = network(is_training=False)

schedule = paddle.optimizer.lr.MultiStepDecay(0.05, milestones=[100, 150], gamma=0.1)
optimizer = paddle.optimizer.Momentum(
    schedule,
    use_nesterov=True,
    weight_decay=paddle.regularizer.L2Decay(1e-4),
    grad_clip=nn.ClipGradByGlobalNorm(0.5),
)
optimizer.minimize(loss)


def feeds(count: int, seed: int) -> Iterator[dict[str, object]]:
    for batch in paddle.batch(lambda: samples(count, seed), 16)():
        arrays = [np.stack(part) for part in zip(*batch, strict=True)]
        yield {"images": arrays[0], "labels": arrays[1][:, None]}


executor = paddle.static.Executor(paddle.CPUPlace())
executor.run(paddle.static.default_startup_program())
for _ in range(5):
    for feed in feeds(640, seed=0):
        executor.run(feed=feed, fetch_list=[loss])
        schedule.step()
    for feed in feeds(64, seed=1):
        print(executor.run(testing, feed=feed, fetch_list=[test_loss]))
