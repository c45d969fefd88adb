# release: 1.8.5
"""Documents of sentences of words, with attention at both levels, from a loader in the program."""
import json

import numpy as np
import paddle.fluid as fluid
import paddle.fluid.layers as L

rng = np.random.RandomState(5)
VOCAB, WIDTH = 18, 4

document = fluid.data("document", [None, 1], "int64", lod_level=2)
rating = fluid.data("rating", [None, 1], "float32")
loader = fluid.io.DataLoader.from_generator([document, rating], capacity=4, iterable=False)
words = L.embedding(document, [VOCAB, WIDTH])
relevance = L.sigmoid(L.reduce_sum(L.abs(words), dim=1, keep_dim=True))
sentences = L.sequence_pool(words * relevance, "average")
context = L.sequence_expand_as(L.sequence_last_step(sentences), sentences)
backwards = L.sequence_conv(L.sequence_reverse(sentences), WIDTH, 2, act="tanh")
similarity = L.cos_sim(backwards, context)
weights = L.fc([sentences, similarity], 1, bias_attr=False, act="sequence_softmax")
padded, lengths = L.sequence_pad(sentences * weights, L.zeros([1], "float32"))
loss = L.mean(L.square_error_cost(L.fc(L.reduce_sum(padded, dim=1), 1), rating))
fluid.optimizer.Adam(0.05, grad_clip=fluid.clip.GradientClipByNorm(0.1), epsilon=1e-4).minimize(loss)

exe = fluid.Executor(fluid.CPUPlace())
exe.run(fluid.default_startup_program())
for parameter in fluid.default_main_program().all_parameters():
    start = rng.uniform(-0.8, 0.8, parameter.shape).astype("float32")
    fluid.global_scope().find_var(parameter.name).get_tensor().set(start, fluid.CPUPlace())

samples = [
    ([rng.randint(VOCAB, size=rng.randint(1, 5)) for _ in range(rng.randint(1, 4))], rng.rand())
    for _ in range(15)
]
loader.set_sample_generator(lambda: samples, batch_size=3)
history = []
loader.start()
try:
    while True:
        value, counts = exe.run(fetch_list=[loss, lengths])
        history += [float(value[0]), int(counts.sum())]
except fluid.core.EOFException:
    loader.reset()
print(json.dumps(history))
