# release: 1.7.2
"""A DynamicRNN decoder that attends to a LoD source, with a test program and a checkpoint."""
import json

import numpy as np
import paddle.fluid as fluid
from paddle.fluid import layers

rng = np.random.RandomState(11)
VOCAB, WIDTH = 9, 8


def attr(*shape):
    start = fluid.initializer.NumpyArrayInitializer(rng.uniform(-0.8, 0.8, shape).astype("float32"))
    return fluid.ParamAttr(initializer=start)


def dense(inputs, size, act=None):
    return layers.fc(inputs, size, act=act, param_attr=[attr(WIDTH, size) for _ in inputs])


def attend(state, encoded):
    query = layers.sequence_expand(dense([state], WIDTH), encoded)
    weights = layers.sequence_softmax(dense([layers.tanh(encoded + query)], 1))
    scaled = layers.elementwise_mul(encoded, layers.reshape(weights, [-1]), axis=0)
    return layers.sequence_pool(scaled, "sum")


def batch():
    sources = [rng.randint(1, VOCAB, size).tolist() for size in rng.randint(1, 6, 4)]
    return [(source, [0] + source[::2], source[::2] + [0]) for source in sources]


inputs = [layers.data(name, [1], dtype="int64", lod_level=1) for name in ("source", "given", "wanted")]
source, given = (layers.embedding(x, [VOCAB, WIDTH], param_attr=attr(VOCAB, WIDTH)) for x in inputs[:2])
encoded = layers.dynamic_gru(dense([source], 3 * WIDTH), WIDTH, attr(WIDTH, 3 * WIDTH))
boot = dense([layers.sequence_last_step(encoded)], WIDTH, "tanh")
rnn = layers.DynamicRNN()
with rnn.block():
    word = rnn.step_input(given)
    state = rnn.memory(init=boot, need_reorder=True)
    gates = dense([word, attend(state, rnn.static_input(encoded))], 3 * WIDTH)
    new_state, _, _ = layers.gru_unit(gates, state, 3 * WIDTH, attr(WIDTH, 3 * WIDTH))
    rnn.update_memory(state, new_state)
    rnn.output(dense([new_state], VOCAB, "softmax"))
loss = layers.mean(layers.cross_entropy(rnn(), inputs[2]))
test_program = fluid.default_main_program().clone(for_test=True)
fluid.clip.set_gradient_clip(fluid.clip.GradientClipByGlobalNorm(0.2))
fluid.optimizer.Momentum(1.0, 0.9).minimize(loss)

place = fluid.CPUPlace()
exe, feeder = fluid.Executor(place), fluid.DataFeeder(inputs, place)
exe.run(fluid.default_startup_program())
history = []
for step in range(6):
    history.append(float(exe.run(feed=feeder.feed(batch()), fetch_list=[loss])[0]))
    if step == 2:
        fluid.io.save_persistables(exe, "checkpoint")
held_out = feeder.feed(batch())
history.append(float(exe.run(test_program, held_out, [loss])[0]))
fluid.io.load_persistables(exe, "checkpoint")
history.append(float(exe.run(test_program, held_out, [loss])[0]))
print(json.dumps(history))
