# release: 1.8.5
"""Click model: a shared table, log_loss, Adagrad, then save_inference_model and a reload."""
import argparse
import json
import shutil
import tempfile

import numpy as np
from paddle import fluid

rng = np.random.RandomState(115)
SLOTS = ["user", "item", "hour"]


def parse_args():
    parser = argparse.ArgumentParser(description="click model")
    parser.add_argument("--buckets", type=int, default=17)
    parser.add_argument("--factors", type=int, default=4)
    parser.add_argument("--act", default="relu")
    parser.add_argument("--clip_value", type=float, default=0.02)
    return parser.parse_args()


def drawn(*shape):
    return fluid.initializer.NumpyArrayInitializer(rng.randn(*shape).astype("float32") * 0.4)


def click_net(args):
    dense = fluid.layers.data("dense", shape=[3], dtype="float32")
    table = fluid.ParamAttr(name="factors", initializer=drawn(args.buckets, args.factors))
    embs = [
        fluid.layers.embedding(
            fluid.layers.data(slot, shape=[1], dtype="int64"),
            size=[args.buckets, args.factors],
            param_attr=table) for slot in SLOTS
    ]
    fields = fluid.layers.stack(embs, axis=1)
    pairs = fluid.layers.square(fluid.layers.reduce_sum(fields, 1)) - fluid.layers.reduce_sum(
        fluid.layers.square(fields), 1)
    deep = fluid.layers.concat(embs + [dense], axis=1)
    for size, act in [(6, args.act), (1, None)]:
        deep = fluid.layers.fc(
            deep, size, act=act, param_attr=fluid.ParamAttr(initializer=drawn(deep.shape[1], size)))
    return fluid.layers.sigmoid(deep + 0.5 * fluid.layers.reduce_sum(pairs, 1, True))


def train(args, model_dir):
    prob = click_net(args)
    click = fluid.layers.data("click", shape=[1], dtype="int64")
    loss = fluid.layers.reduce_mean(
        fluid.layers.log_loss(input=prob, label=fluid.layers.cast(click, "float32")))
    optimizer = fluid.optimizer.AdagradOptimizer(
        0.1, grad_clip=fluid.clip.GradientClipByValue(min=-args.clip_value, max=args.clip_value))
    optimizer.minimize(loss)

    exe = fluid.Executor(fluid.CPUPlace())
    exe.run(fluid.default_startup_program())
    batch = {slot: rng.randint(0, args.buckets, (12, 1)).astype("int64") for slot in SLOTS}
    batch["dense"] = rng.rand(12, 3).astype("float32")
    batch["click"] = rng.randint(0, 2, (12, 1)).astype("int64")
    shown = [exe.run(feed=batch, fetch_list=[loss])[0][0] for _ in range(5)]
    fluid.io.save_inference_model(model_dir, ["dense"] + SLOTS, [prob], exe)

    with fluid.scope_guard(fluid.core.Scope()):
        [program, feed_names, targets] = fluid.io.load_inference_model(model_dir, exe)
        scores = exe.run(program, feed={n: batch[n] for n in feed_names}, fetch_list=targets)
    return [float(v) for v in shown + list(scores[0][:3, 0])]


if __name__ == "__main__":
    model_dir = tempfile.mkdtemp()
    try:
        print(json.dumps(train(parse_args(), model_dir)))
    finally:
        shutil.rmtree(model_dir)
