# release: 1.8.5
"""Residual net: conv-norm factory with a variable act, L2 decay that skips norms, smoothing."""
import argparse
import json

import numpy as np
from paddle import fluid
from paddle.fluid.dygraph.nn import BatchNorm, Conv2D, Linear, Pool2D
from paddle.fluid.param_attr import ParamAttr
from paddle.fluid.regularizer import L2Decay

parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=0.2)
parser.add_argument("--l2_decay", type=float, default=0.05)
parser.add_argument("--clip_norm", type=float, default=0.3)
parser.add_argument("--use_gpu", action="store_true")
args = parser.parse_args()
rng = np.random.RandomState(103)


def weight(*shape):
    return ParamAttr(initializer=fluid.initializer.NumpyArrayInitializer(
        rng.normal(0, 0.3, shape).astype("float32")))


class ConvNorm(fluid.dygraph.Layer):
    def __init__(self, ch_in, ch_out, k, stride=1, act=None):
        super(ConvNorm, self).__init__()
        self.conv = Conv2D(ch_in, ch_out, k, stride=stride, padding=(k - 1) // 2, act=None,
                           param_attr=weight(ch_out, ch_in, k, k), bias_attr=False)
        self.norm = BatchNorm(
            ch_out,
            act=act,
            param_attr=ParamAttr(regularizer=L2Decay(0.)),
            bias_attr=ParamAttr(regularizer=L2Decay(0.)))

    def forward(self, x):
        return self.norm(self.conv(x))


class Residual(fluid.dygraph.Layer):
    def __init__(self):
        super(Residual, self).__init__()
        self.stem = ConvNorm(3, 4, 3, stride=2, act="leaky_relu")
        self.branches = []
        for i in range(2):
            self.branches.append(self.add_sublayer("branch_%d" % i, ConvNorm(4, 4, 3)))
        self.gap = Pool2D(pool_size=7, pool_type="avg", global_pooling=True)
        self.out = Linear(4, 5, param_attr=weight(4, 5))

    def forward(self, x):
        y = self.stem(x)
        for branch in self.branches:
            y = fluid.layers.elementwise_add(x=y, y=branch(y), act="relu")
        return self.out(fluid.layers.flatten(self.gap(y), axis=1))


def smoothed_loss(logits, label):
    target = fluid.layers.label_smooth(
        label=fluid.layers.one_hot(input=label, depth=5), epsilon=0.1)
    cost = fluid.layers.cross_entropy(
        fluid.layers.softmax(logits), target, soft_label=True)
    return fluid.layers.mean(x=cost)


place = fluid.CUDAPlace(0) if args.use_gpu else fluid.CPUPlace()
results = []
with fluid.dygraph.guard(place):
    net = Residual()
    optimizer = fluid.optimizer.Momentum(
        learning_rate=args.lr,
        momentum=0.9,
        regularization=L2Decay(args.l2_decay),
        grad_clip=fluid.clip.GradientClipByGlobalNorm(clip_norm=args.clip_norm),
        parameter_list=net.parameters())
    image = fluid.dygraph.to_variable(rng.randn(8, 3, 8, 8).astype("float32"))
    label = fluid.dygraph.to_variable(rng.randint(0, 5, (8, 1)).astype("int64"))
    for step in range(5):
        loss = smoothed_loss(net(image), label)
        loss.backward()
        optimizer.minimize(loss)
        net.clear_gradients()
        results.append(loss.numpy().item())
    net.eval()
    logits = net(image)
    results.append(smoothed_loss(logits, label).numpy().item())
    results.append(fluid.layers.accuracy(logits, label, k=2).numpy().item())
print(json.dumps(results))
