# release: 1.7.2
"""Segmentation: channel gates via elementwise axis, bilinear resize, dropout at inference only."""
import json

import numpy as np
from paddle import fluid
from paddle.fluid import layers as L

rng = np.random.RandomState(117)
CLASSES, SIDE = 3, 8


def conv(x, filters, size, name, **kwargs):
    return L.conv2d(x, filters, size, padding=size // 2,
                    param_attr=name + '_w', bias_attr=name + '_b', **kwargs)


def segment(image, drop_rate):
    low = conv(image, 4, 3, 'low', act='relu')
    high = L.pool2d(low, 3, 'avg', 2, 1)
    high = L.leaky_relu(conv(high, 4, 3, 'high'))
    gate = L.fc(L.reduce_mean(high, dim=[2, 3]), 4, act='sigmoid',
                param_attr='gate_w', bias_attr='gate_b')
    high = L.elementwise_mul(x=high, y=gate, axis=0)
    merged = L.concat([low, L.resize_bilinear(high, out_shape=[SIDE, SIDE])], axis=1)
    logits = conv(L.dropout(merged, drop_rate), CLASSES, 1, 'score')
    prior = L.assign(np.array([0.3, 0.0, -0.3], dtype='float32'))
    return L.elementwise_add(logits, prior, axis=1)


def pixel_loss(drop_rate):
    image = L.data('image', [2, SIDE, SIDE])
    truth = L.data('truth', [1, SIDE, SIDE], dtype='int32')
    logits = L.reshape(L.transpose(segment(image, drop_rate), [0, 2, 3, 1]), [-1, CLASSES])
    truth = L.cast(L.reshape(truth, [-1, 1]), 'int64')
    truth.stop_gradient = True
    cost = L.cross_entropy(L.softmax(logits), truth, ignore_index=255)
    return L.reduce_mean(cost)


startup, train_prog, eval_prog = fluid.Program(), fluid.Program(), fluid.Program()
with fluid.program_guard(train_prog, startup):
    train_loss = pixel_loss(0.0)
    sgd = fluid.optimizer.SGD(
        0.5, regularization=fluid.regularizer.L2DecayRegularizer(regularization_coeff=0.01))
    fluid.clip.set_gradient_clip(fluid.clip.GradientClipByNorm(0.08))
    sgd.minimize(train_loss)
with fluid.program_guard(eval_prog, startup):
    eval_loss = pixel_loss(0.3)
eval_prog = eval_prog.clone(True)

place = fluid.CPUPlace()
exe = fluid.Executor(place)
exe.run(startup)
for param in sorted(train_prog.all_parameters(), key=lambda p: p.name):
    value = rng.normal(0, 0.4, param.shape).astype('float32')
    fluid.global_scope().find_var(param.name).get_tensor().set(value, place)

truth = rng.randint(0, CLASSES, (3, 1, SIDE, SIDE)).astype('int32')
truth[:, :, 0] = 255
feed = {'image': rng.randn(3, 2, SIDE, SIDE).astype('float32'), 'truth': truth}
numbers = []
for step in range(5):
    numbers.append(exe.run(train_prog, feed, [train_loss])[0].mean())
    if step % 2 == 0:
        numbers.append(exe.run(eval_prog, feed, [eval_loss])[0].mean())
print(json.dumps([float(n) for n in numbers]))
