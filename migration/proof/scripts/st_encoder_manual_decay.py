# release: 1.7.2
"""Fine-tuning style: attention, layer_norm, Adam, polynomial decay, weight decay via assign."""
import json
from functools import partial

import numpy as np
import paddle.fluid as fluid
import paddle.fluid.layers as layers

rng = np.random.RandomState(114)
LENGTH, WIDTH = 4, 6


def named(name, *shape):
    value = rng.normal(scale=0.4, size=shape).astype("float32")
    return fluid.ParamAttr(
        name=name, initializer=fluid.initializer.NumpyArrayInitializer(value))


def encoder(x, mask, hidden_act):
    dense = partial(layers.fc, size=WIDTH, num_flatten_dims=2, bias_attr=False)
    q, k, v = [dense(input=x, param_attr=named(n + ".w_0", WIDTH, WIDTH)) for n in "qkv"]
    visible = layers.matmul(x=mask, y=mask, transpose_y=True)
    bias = layers.scale(x=visible, scale=10000.0, bias=-1.0, bias_after_scale=False)
    bias.stop_gradient = True
    product = layers.matmul(layers.scale(q, scale=WIDTH**-0.5), k, transpose_y=True)
    product += bias
    x = layers.layer_norm(
        x + layers.matmul(layers.softmax(product), v),
        begin_norm_axis=len(x.shape) - 1,
        param_attr=fluid.ParamAttr(
            name="layer_norm_scale", initializer=fluid.initializer.Constant(1.)),
        bias_attr=fluid.ParamAttr(
            name="layer_norm_bias", initializer=fluid.initializer.Constant(0.)))
    return dense(input=x, act=hidden_act, param_attr=named("ffn.w_0", WIDTH, WIDTH))


def optimize(loss, program, learning_rate, total_steps, weight_decay):
    scheduled_lr = layers.polynomial_decay(
        learning_rate, decay_steps=total_steps, end_learning_rate=0.0, power=1.0)
    optimizer = fluid.optimizer.Adam(learning_rate=scheduled_lr)
    fluid.clip.set_gradient_clip(
        clip=fluid.clip.GradientClipByGlobalNorm(clip_norm=0.5))
    before = {}
    for param in program.global_block().all_parameters():
        before[param.name] = param * 1.0
        before[param.name].stop_gradient = True
    _, params_grads = optimizer.minimize(loss)
    for param, grad in params_grads:
        if "layer_norm" not in param.name:
            shrunk = param - before[param.name] * weight_decay * scheduled_lr
            layers.assign(output=param, input=shrunk)
    return scheduled_lr


program, startup = fluid.Program(), fluid.Program()
with fluid.program_guard(program, startup), fluid.unique_name.guard():
    ids = fluid.data("ids", [-1, LENGTH], "int64")
    mask = fluid.data("mask", [-1, LENGTH, 1], "float32")
    labels = fluid.data("labels", [-1, 1], "int64")
    hidden = encoder(fluid.embedding(ids, (13, WIDTH), param_attr=named("words", 13, WIDTH)),
                     mask, "tanh")
    first = layers.slice(input=hidden, axes=[1], starts=[0], ends=[1])
    logits = layers.fc(first, 2, param_attr=named("cls.w_0", WIDTH, 2), bias_attr="cls.b_0")
    ce, probs = layers.softmax_with_cross_entropy(logits, labels, return_softmax=True)
    loss = layers.mean(x=ce)
    accuracy = layers.accuracy(input=probs, label=labels)
    lr = optimize(loss, program, 0.05, 8, 0.3)

exe = fluid.Executor(fluid.CPUPlace())
exe.run(startup)
feed = {
    "ids": rng.randint(0, 13, (8, LENGTH)).astype("int64"),
    "mask": (np.arange(LENGTH) < rng.randint(2, 5, (8, 1)))[..., None].astype("float32"),
    "labels": rng.randint(0, 2, (8, 1)).astype("int64"),
}
costs = []
for step in range(5):
    np_loss, np_acc, np_lr = exe.run(
        program, feed=feed, fetch_list=[loss.name, accuracy.name, lr.name])
    costs.extend(np_loss)
print(json.dumps([float(v) for v in costs + [np_acc[0], np_lr[0]]]))
