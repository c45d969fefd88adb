# release: 1.8.5
"""A bidirectional GRU and a CRF over LoD sentences, with chunk metrics and an exported decoder."""
import json

import numpy as np
import paddle.fluid as fluid

rng = np.random.RandomState(7)
VOCAB, WIDTH, TAGS = 12, 8, 5


def attr(*shape, **options):
    start = fluid.initializer.NumpyArrayInitializer(rng.uniform(-0.7, 0.7, shape).astype("float32"))
    return fluid.ParamAttr(initializer=start, **options)


def direction(x, is_reverse):
    gates = fluid.layers.fc(x, 3 * WIDTH, param_attr=attr(WIDTH, 3 * WIDTH))
    return fluid.layers.dynamic_gru(gates, WIDTH, attr(WIDTH, 3 * WIDTH), is_reverse=is_reverse)


def batch():
    sentences = [rng.randint(0, VOCAB, size) for size in rng.randint(1, 7, 4)]
    return [(sentence, sentence % TAGS) for sentence in sentences]


words = fluid.data("words", [None, 1], "int64", lod_level=1)
tags = fluid.data("tags", [None, 1], "int64", lod_level=1)
embedded = fluid.layers.embedding(words, [VOCAB, WIDTH], param_attr=attr(VOCAB, WIDTH))
both = fluid.layers.concat([direction(embedded, False), direction(embedded, True)], axis=1)
emission = fluid.layers.fc(both, TAGS, param_attr=attr(2 * WIDTH, TAGS))
cost = fluid.layers.linear_chain_crf(emission, tags, attr(TAGS + 2, TAGS, name="crfw", learning_rate=0.5))
loss = fluid.layers.mean(cost)
decoded = fluid.layers.crf_decoding(emission, fluid.ParamAttr(name="crfw"))
counts = fluid.layers.chunk_eval(decoded, tags, "IOB", 2)[3:]
test_program = fluid.default_main_program().clone(for_test=True)
fluid.optimizer.SGD(1.0, grad_clip=fluid.clip.GradientClipByGlobalNorm(0.8)).minimize(loss)

place = fluid.CPUPlace()
exe, feeder = fluid.Executor(place), fluid.DataFeeder([words, tags], place)
exe.run(fluid.default_startup_program())
history = []
for step in range(8):
    history.append(float(exe.run(feed=feeder.feed(batch()), fetch_list=[loss])[0]))

chunks = fluid.metrics.ChunkEvaluator()
for step in range(2):
    chunks.update(*exe.run(test_program, feeder.feed(batch()), list(counts)))
precision, recall, f1 = chunks.eval()
history += [float("%.5f" % precision), float("%.5f" % f1)]

fluid.io.save_inference_model("tagger", ["words"], [decoded], exe)
with fluid.scope_guard(fluid.Scope()):
    program, names, outputs = fluid.io.load_inference_model("tagger", exe)
    best, = exe.run(program, {"words": feeder.feed(batch())["words"]}, outputs, return_numpy=False)
print(json.dumps(history + np.array(best).ravel().tolist()))
