# release: 1.8.5
"""Sentiment from a stack of LSTMs that read in turn forwards and backwards, beside a convolution."""
import json

import numpy as np
import paddle.fluid as fluid

rng = np.random.RandomState(7)
VOCAB, WIDTH = 20, 12

words = fluid.layers.data(name="words", shape=[1], dtype="int64", lod_level=1)
label = fluid.layers.data(name="label", shape=[1], dtype="int64")
emb = fluid.layers.embedding(input=words, size=[VOCAB, 6], is_sparse=True)
inputs = emb
for depth in range(3):
    fc = fluid.layers.fc(input=inputs, size=WIDTH)
    lstm, cell = fluid.layers.dynamic_lstm(input=fc, size=WIDTH, is_reverse=depth % 2 == 1)
    inputs = [fc, lstm]
features = [fluid.layers.sequence_pool(input=part, pool_type="max") for part in inputs]
features.append(fluid.nets.sequence_conv_pool(
    input=emb, num_filters=4, filter_size=3, act="tanh", pool_type="sqrt"))
prediction = fluid.layers.fc(input=features, size=2, act="softmax")
loss = fluid.layers.mean(fluid.layers.cross_entropy(input=prediction, label=label))
test_program = fluid.default_main_program().clone(for_test=True)
clip = fluid.clip.GradientClipByGlobalNorm(clip_norm=0.2)
fluid.optimizer.Momentum(0.3, 0.9, grad_clip=clip).minimize(loss)

place = fluid.CPUPlace()
exe = fluid.Executor(place)
exe.run(fluid.default_startup_program())
for parameter in fluid.default_main_program().all_parameters():
    start = rng.uniform(-0.6, 0.6, parameter.shape).astype("float32")
    fluid.global_scope().find_var(parameter.name).get_tensor().set(start, place)


def reviews():
    for _ in range(20):
        text = rng.randint(VOCAB, size=rng.randint(1, 7)).tolist()
        yield text, text[0] % 2


feeder = fluid.DataFeeder(feed_list=[words, label], place=place)
history = []
for batch in fluid.io.batch(reviews, batch_size=4)():
    value, = exe.run(feed=feeder.feed(batch), fetch_list=[loss])
    history.append(float(value[0]))
unseen = fluid.create_lod_tensor([[3, 4, 5], [9]], [[3, 1]], place)
scores, = exe.run(test_program, {"words": unseen, "label": np.array([[0], [1]])}, [prediction])
print(json.dumps(history + scores[:, 0].tolist()))
