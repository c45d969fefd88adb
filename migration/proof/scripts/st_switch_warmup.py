# release: 1.7.2
"""Hand-made warmup with Switch and the step counter; a span-extraction head."""
import json
import math

import numpy as np
import paddle.fluid as fluid
from paddle.fluid.layers.learning_rate_scheduler import _decay_step_counter

rng = np.random.RandomState(226)
SEQ, DIM = 6, 5


def ramp_then_cosine(peak, ramp, total):
    rate = fluid.layers.tensor.create_global_var([1], 0.0, 'float32', persistable=True, name='rate')
    step = _decay_step_counter()
    with fluid.layers.control_flow.Switch() as switch:
        with switch.case(step < ramp):
            fluid.layers.tensor.assign(peak * (step + 1) / ramp, rate)
        with switch.default():
            angle = (step - ramp) * (math.pi / total)
            fluid.layers.tensor.assign(0.5 * peak * (fluid.layers.cos(angle) + 1), rate)
    return rate


def span_loss(logits, name):
    position = fluid.layers.data(name, shape=[1], dtype='int64')
    return fluid.layers.mean(fluid.layers.softmax_with_cross_entropy(logits, position))


passage = fluid.layers.data('passage', shape=[SEQ, DIM], dtype='float32')
logits = fluid.layers.fc(
    input=passage,
    size=2,
    num_flatten_dims=2,
    param_attr=fluid.ParamAttr(
        name='span_w',
        initializer=fluid.initializer.NumpyArrayInitializer(rng.randn(DIM, 2).astype('float32'))),
    bias_attr=False)
start, end = fluid.layers.unstack(x=fluid.layers.transpose(x=logits, perm=[2, 0, 1]), axis=0)
total_loss = (span_loss(start, 'start') + span_loss(end, 'end')) / 2.0

rate = ramp_then_cosine(0.8, 2, 5)
optimizer = fluid.optimizer.SGD(rate)
threshold = 0.3
fluid.clip.set_gradient_clip(clip=fluid.clip.GradientClipByGlobalNorm(clip_norm=threshold),
                             program=fluid.default_main_program())
optimizer.minimize(total_loss)

exe = fluid.Executor(fluid.CPUPlace())
exe.run(fluid.default_startup_program())
batch = {'passage': rng.randn(8, SEQ, DIM).astype('float32'),
         'start': rng.randint(0, 3, (8, 1)).astype('int64'),
         'end': rng.randint(3, SEQ, (8, 1)).astype('int64')}
shown = []
for _ in range(6):
    np_loss, np_rate = exe.run(feed=batch, fetch_list=[total_loss.name, 'rate'])
    shown += np_loss.tolist() + np_rate.tolist()
print(json.dumps(shown))
