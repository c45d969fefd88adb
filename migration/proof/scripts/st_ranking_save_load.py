# release: 1.8.5
"""Two-tower ranking model as a class: cos_sim, a hinge loss, fluid.save and fluid.load, no clip."""
import json
import os
import tempfile

import numpy as np
import paddle.fluid as fluid

rng = np.random.RandomState(118)


class Ranker(object):
    def __init__(self, width, margin):
        self.width = width
        self.margin = margin
        self.start = {
            side: rng.randn(width, 5).astype("float32") * 0.5 for side in ("query", "doc")
        }

    def tower(self, name, side):
        x = fluid.data(name=name, shape=[None, self.width], dtype="float32")
        weight = fluid.ParamAttr(
            name=side + ".w",
            initializer=fluid.initializer.NumpyArrayInitializer(self.start[side]))
        return fluid.layers.fc(input=fluid.layers.l2_normalize(x, axis=-1),
                               size=5,
                               act="softsign",
                               param_attr=weight,
                               bias_attr=fluid.ParamAttr(name=side + ".b"))

    def build(self):
        query = self.tower("query", "query")
        good = fluid.layers.cos_sim(query, self.tower("good", "doc"))
        bad = fluid.layers.cos_sim(query, self.tower("bad", "doc"))
        margin = fluid.layers.fill_constant_batch_size_like(
            input=good, shape=[-1, 1], dtype="float32", value=self.margin)
        gap = fluid.layers.elementwise_add(fluid.layers.elementwise_sub(margin, good), bad)
        self.loss = fluid.layers.mean(
            fluid.layers.elementwise_max(fluid.layers.zeros_like(gap), gap))
        self.ordered = fluid.layers.reduce_mean(
            fluid.layers.cast(fluid.layers.less_than(bad, good), dtype="float32"))


def main():
    model = Ranker(width=7, margin=0.4)
    model.build()
    fluid.optimizer.Momentum(0.2, 0.8, use_nesterov=True).minimize(model.loss)
    program = fluid.default_main_program()
    exe = fluid.Executor(place=fluid.CPUPlace())
    exe.run(program=fluid.default_startup_program())

    feed = {name: rng.randn(16, 7).astype("float32") for name in ("query", "good", "bad")}
    fetches = {"loss": model.loss, "ordered": model.ordered}
    summary = []
    with tempfile.TemporaryDirectory() as folder:
        for step in range(6):
            if step == 3:
                fluid.save(program, os.path.join(folder, "ranker"))
                exe.run(fluid.default_startup_program())
                fluid.load(program, os.path.join(folder, "ranker"), exe)
            outs = dict(zip(fetches, exe.run(program, feed, list(fetches.values()))))
            summary.append(float(outs["loss"][0]))
    summary.append(float(outs["ordered"][0]))
    print(json.dumps(summary))


if __name__ == "__main__":
    main()
