# release: 1.7.2
"""A GRU language model that is fed hand-made LoD tensors, and scores whole sentences."""
import json

import numpy as np
import paddle.fluid as fluid
from paddle.fluid import layers

rng = np.random.RandomState(11)
VOCAB, HIDDEN = 15, 8
place = fluid.CPUPlace()


def to_lodtensor(sentences):
    tensor = fluid.LoDTensor()
    tensor.set(np.concatenate(sentences).astype("int64").reshape(-1, 1), place)
    tensor.set_recursive_sequence_lengths([[len(sentence) for sentence in sentences]])
    return tensor


source = fluid.data("source", [None, 1], "int64", lod_level=1)
target = fluid.data("target", [None, 1], "int64", lod_level=1)
emb = layers.embedding(source, [VOCAB, HIDDEN], param_attr=fluid.ParamAttr(learning_rate=2.0))
hidden = layers.dynamic_gru(layers.fc(emb, HIDDEN * 3), HIDDEN)
costs = layers.cross_entropy(layers.fc(hidden, VOCAB, act="softmax"), target)
loss = layers.reduce_mean(layers.sequence_pool(costs, "sum"))
fluid.clip.set_gradient_clip(fluid.clip.GradientClipByGlobalNorm(1.0))
fluid.optimizer.SGD(0.5).minimize(loss)

exe = fluid.Executor(place)
exe.run(fluid.default_startup_program())
for parameter in fluid.default_main_program().global_block().all_parameters():
    start = rng.uniform(-0.5, 0.5, parameter.shape).astype("float32")
    fluid.global_scope().find_var(parameter.name).get_tensor().set(start, place)

history = []
for step in range(5):
    batch = [rng.randint(VOCAB, size=rng.randint(2, 7)) for _ in range(3)]
    feed = {"source": to_lodtensor([s[:-1] for s in batch]), "target": to_lodtensor([s[1:] for s in batch])}
    value, each = exe.run(feed=feed, fetch_list=[loss, costs], return_numpy=False)
    first = each.recursive_sequence_lengths()[0][0]
    history += [float(np.array(value)[0]), float(np.array(each)[:first].mean())]
print(json.dumps(history))
