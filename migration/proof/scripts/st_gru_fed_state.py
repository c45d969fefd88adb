# release: 1.8.5
"""Unrolled GRU from create_parameter, a length mask, and a rate fed into a global variable."""
import json

import numpy as np
import paddle.fluid as fluid
import paddle.fluid.layers as layers
from paddle.fluid.executor import Executor
from paddle.fluid.initializer import NumpyArrayInitializer

rng = np.random.RandomState(113)
VOCAB, HIDDEN, STEPS, BATCH = 11, 5, 4, 3


def values(*shape):
    return NumpyArrayInitializer(rng.uniform(-0.8, 0.8, shape).astype("float32"))


def matrix(name, rows, cols):
    return layers.create_parameter(
        [rows, cols], dtype="float32", name=name, default_initializer=values(rows, cols))


def tagger():
    words = fluid.data(name="words", shape=[None, STEPS, 1], dtype="int64")
    tags = fluid.data(name="tags", shape=[None, STEPS, 1], dtype="int64")
    lengths = fluid.data(name="lengths", shape=[None], dtype="int64")
    state = fluid.data(name="state", shape=[None, HIDDEN], dtype="float32")
    emb = layers.embedding(
        input=words,
        size=[VOCAB, HIDDEN],
        param_attr=fluid.ParamAttr(name="word_table", initializer=values(VOCAB, HIDDEN)))
    gate_w = matrix("gate_w", 2 * HIDDEN, 2 * HIDDEN)
    cand_w = matrix("cand_w", 2 * HIDDEN, HIDDEN)
    states = []
    for t in range(STEPS):
        x = layers.squeeze(layers.slice(emb, axes=[1], starts=[t], ends=[t + 1]), axes=[1])
        gates = layers.sigmoid(layers.matmul(layers.concat([x, state], axis=1), gate_w))
        reset, update = layers.split(gates, 2, dim=1)
        cand = layers.tanh(layers.mul(layers.concat([x, reset * state], axis=1), cand_w))
        state = update * state + (1 - update) * cand
        states.append(layers.unsqueeze(state, [1]))
    logits = layers.fc(layers.concat(states, 1), 4, num_flatten_dims=2,
                       param_attr=fluid.ParamAttr(initializer=values(HIDDEN, 4)))
    cost = layers.reshape(
        layers.softmax_with_cross_entropy(logits, tags), shape=[-1, STEPS], inplace=True)
    mask = layers.sequence_mask(lengths, maxlen=STEPS, dtype="float32")
    loss = layers.reduce_sum(cost * mask) / layers.reduce_sum(mask)
    loss.persistable = True
    return loss, state


main_program, startup_program = fluid.Program(), fluid.Program()
with fluid.program_guard(main_program, startup_program):
    loss, last_state = tagger()
    fluid.clip.set_gradient_clip(clip=fluid.clip.GradientClipByGlobalNorm(
        clip_norm=0.2))
    rate = layers.create_global_var(
        shape=[1], value=1.0, dtype="float32", persistable=True, name="rate")
    fluid.optimizer.SGD(learning_rate=rate).minimize(loss)

exe = Executor(fluid.CPUPlace())
exe.run(startup_program)
carried = np.zeros((BATCH, HIDDEN), dtype="float32")
total, history = 0.0, []
for step in range(5):
    words = rng.randint(0, VOCAB, (BATCH, STEPS, 1)).astype("int64")
    outs = exe.run(main_program,
                   feed={
                       "words": words,
                       "tags": words % 4,
                       "lengths": rng.randint(2, STEPS + 1, BATCH).astype("int64"),
                       "state": carried,
                       "rate": np.array([1.5 * 0.7**step], dtype="float32")
                   },
                   fetch_list=[loss.name, last_state.name],
                   use_program_cache=True)
    carried = np.array(outs[1])
    total += np.array(outs[0])
    history.append(float(outs[0]))
history.append(float(np.exp(total / 5)[0]))
print(json.dumps(history))
