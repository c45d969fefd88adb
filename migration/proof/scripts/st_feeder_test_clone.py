# release: 1.7.2
"""Tutorial style: default programs, layers.data, DataFeeder, a test clone run after each pass."""
from __future__ import print_function

import json

import numpy
import paddle
import paddle.fluid as fluid

rng = numpy.random.RandomState(111)


def samples(count):
    rows = [(rng.randn(1, 8, 8).astype('float32'), int(rng.randint(3))) for _ in range(count)]

    def reader():
        for row in rows:
            yield row

    return reader


def start_from(*shape):
    return fluid.initializer.NumpyArrayInitializer(rng.randn(*shape).astype('float32') * 0.3)


def network(img):
    conv = fluid.layers.conv2d(
        input=img, num_filters=4, filter_size=3, param_attr=start_from(4, 1, 3, 3))
    norm = fluid.layers.batch_norm(input=conv, act='relu', momentum=0.7)
    pool = fluid.layers.pool2d(input=norm, pool_size=2, pool_type='max', pool_stride=2)
    return fluid.layers.fc(input=pool, size=3, act='softmax', param_attr=start_from(36, 3))


img = fluid.layers.data(name='img', shape=[1, 8, 8], dtype='float32')
label = fluid.layers.data(name='label', shape=[1], dtype='int64')
predict = network(img)
avg_cost = fluid.layers.mean(fluid.layers.cross_entropy(input=predict, label=label))
acc = fluid.layers.accuracy(input=predict, label=label)

test_program = fluid.default_main_program().clone(for_test=True)

optimizer = fluid.optimizer.Momentum(learning_rate=0.05, momentum=0.9)
fluid.clip.set_gradient_clip(fluid.clip.GradientClipByGlobalNorm(clip_norm=1.0))
optimizer.minimize(avg_cost)

place = fluid.CPUPlace()
exe = fluid.Executor(place)
exe.run(fluid.default_startup_program())
feeder = fluid.DataFeeder(feed_list=[img, label], place=place)
train_reader = paddle.batch(samples(16), batch_size=6)
test_reader = paddle.batch(samples(10), batch_size=5)

record = []
for pass_id in range(2):
    for data in train_reader():
        out = exe.run(fluid.default_main_program(),
                      feed=feeder.feed(data),
                      fetch_list=[avg_cost, acc])
        record.append(float(out[0][0]))
    test_costs, test_accs = [], []
    for data in test_reader():
        test_cost, test_acc = exe.run(
            program=test_program, feed=feeder.feed(data), fetch_list=[avg_cost, acc])
        test_costs.append(test_cost[0])
        test_accs.append(test_acc[0])
    record.append(float(sum(test_costs) / len(test_costs)))
    record.append(float(sum(test_accs) / len(test_accs)))
print(json.dumps(record))
