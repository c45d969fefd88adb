# release: 1.7.2
"""Digit classifier: conv-pool blocks, a paddle.batch reader, accuracy, a test pass per epoch."""
from __future__ import print_function

import json

import numpy as np
import paddle
import paddle.fluid as fluid
from paddle.fluid.dygraph.base import to_variable
from paddle.fluid.dygraph.nn import Conv2D, Linear, Pool2D

rng = np.random.RandomState(101)
TRAIN = [(rng.randn(100), rng.randint(4)) for _ in range(18)]
TEST = [(rng.randn(100), rng.randint(4)) for _ in range(12)]


class Stage(fluid.dygraph.Layer):
    def __init__(self, ch_in, ch_out, pool_type, act=None):
        super(Stage, self).__init__()
        self._conv = Conv2D(
            num_channels=ch_in, num_filters=ch_out, filter_size=3, padding=1, act=act)
        self._pool = Pool2D(pool_size=2, pool_type=pool_type, pool_stride=2)

    def forward(self, inputs):
        return self._pool(self._conv(inputs))


class Digits(fluid.dygraph.Layer):
    def __init__(self):
        super(Digits, self).__init__()
        self._first = Stage(1, 3, 'max', act='relu')
        self._second = Stage(3, 5, 'avg', act='tanh')
        self._fc = Linear(input_dim=20, output_dim=4, act='softmax')

    def forward(self, inputs, label):
        x = self._second(self._first(inputs))
        prob = self._fc(fluid.layers.reshape(x, shape=[-1, 20]))
        return prob, fluid.layers.accuracy(input=prob, label=label)


def unpack(data):
    img = np.array([s[0].reshape(1, 10, 10) for s in data]).astype('float32')
    label = to_variable(np.array([s[1] for s in data]).astype('int64').reshape(-1, 1))
    label.stop_gradient = True
    return to_variable(img), label


def test(model, reader):
    costs, accs = [], []
    for data in reader():
        img, label = unpack(data)
        prob, acc = model(img, label)
        cost = fluid.layers.mean(fluid.layers.cross_entropy(input=prob, label=label))
        costs.append(float(cost.numpy()))
        accs.append(float(acc.numpy()))
    return [float(np.mean(costs)), float(np.mean(accs))]


def train():
    history = []
    with fluid.dygraph.guard(fluid.CPUPlace()):
        model = Digits()
        for p in model.parameters():
            p.set_value(rng.uniform(-0.5, 0.5, p.shape).astype('float32'))
        optimizer = fluid.optimizer.MomentumOptimizer(
            learning_rate=0.1, momentum=0.9, parameter_list=model.parameters())
        clip = fluid.dygraph_grad_clip.GradClipByGlobalNorm(0.5)
        train_reader = paddle.batch(lambda: iter(TRAIN), batch_size=6, drop_last=True)
        test_reader = paddle.batch(lambda: iter(TEST), batch_size=6)
        for epoch in range(2):
            model.train()
            for data in train_reader():
                img, label = unpack(data)
                prob, acc = model(img, label)
                avg_loss = fluid.layers.mean(fluid.layers.cross_entropy(prob, label))
                avg_loss.backward()
                optimizer.minimize(avg_loss, grad_clip=clip)
                model.clear_gradients()
                history.append(float(avg_loss.numpy()[0]))
            model.eval()
            history.extend(test(model, test_reader))
    return history


if __name__ == '__main__':
    print(json.dumps(train()))
