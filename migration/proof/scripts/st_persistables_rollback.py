# release: 1.6.1
"""Optimizer picked by name, a value clip, save_persistables, and a rollback to the checkpoint."""
import json
import shutil
import tempfile

import numpy as np
import paddle.fluid as fluid

rng = np.random.RandomState(116)
settings = {"optimizer": "rmsprop", "lr": 0.02, "grad_limit": 0.002, "layers": [8, 4]}


def dense(x, size, act=None):
    start = rng.uniform(-0.5, 0.5, (x.shape[-1], size)).astype("float32")
    return fluid.layers.fc(
        input=x,
        size=size,
        act=act,
        param_attr=fluid.ParamAttr(initializer=fluid.initializer.NumpyArrayInitializer(start)),
        bias_attr=fluid.ParamAttr(
            initializer=fluid.initializer.ConstantInitializer(0.05), learning_rate=2.0))


def get_optimizer(conf):
    rate = fluid.layers.exponential_decay(conf["lr"], 3, 0.5)
    if conf["optimizer"] == "sgd":
        return fluid.optimizer.SGDOptimizer(rate)
    elif conf["optimizer"] == "rmsprop":
        return fluid.optimizer.RMSPropOptimizer(rate, rho=0.9, momentum=0.5)
    raise ValueError("unknown optimizer " + conf["optimizer"])


x = fluid.layers.data(name="x", shape=[10, 6], dtype="float32", append_batch_size=False)
y = fluid.layers.data(name="y", shape=[-1, 2], dtype="float32")
h = x
for width in settings["layers"]:
    h = fluid.layers.leaky_relu(dense(h, width), alpha=0.2)
loss = fluid.layers.reduce_mean(fluid.layers.smooth_l1(dense(h, 2), y))
if settings["grad_limit"] > 0:
    fluid.clip.set_gradient_clip(fluid.clip.GradientClipByValue(settings["grad_limit"]))
get_optimizer(settings).minimize(loss)

exe = fluid.Executor(fluid.CPUPlace())
exe.run(fluid.default_startup_program())
inputs = rng.randn(10, 6).astype("float32")
targets = 2 * inputs[:, :2] + inputs[:, 4:]


def steps(count):
    for _ in range(count):
        loss_val, = exe.run(feed={"x": inputs, "y": targets}, fetch_list=[loss])
        yield float(loss_val)


checkpoint = tempfile.mkdtemp()
curve = list(steps(2))
fluid.io.save_persistables(exe, checkpoint, fluid.default_main_program())
curve += steps(2)
fluid.io.load_persistables(executor=exe, dirname=checkpoint)
curve += steps(3)
shutil.rmtree(checkpoint)
print(json.dumps(curve))
