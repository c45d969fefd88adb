# release: 1.8.5
"""Hand-written LSTM language model: config class, piecewise rate, state carried across batches."""
import json

import numpy as np
import paddle.fluid as fluid
from paddle.fluid.dygraph import Embedding, to_variable
from paddle.fluid.optimizer import SGDOptimizer

rng = np.random.RandomState(102)


class Config(object):
    vocab = 14
    width = 6
    steps = 4
    batch = 3
    max_grad_norm = 0.4


def uniform(*shape):
    return fluid.initializer.NumpyArrayInitializer(
        rng.uniform(-0.6, 0.6, shape).astype('float32'))


class CharModel(fluid.Layer):
    def __init__(self, cfg):
        super(CharModel, self).__init__()
        self.cfg = cfg
        self.table = Embedding(
            size=[cfg.vocab, cfg.width],
            dtype='float32',
            param_attr=fluid.ParamAttr(
                name='char_table', initializer=uniform(cfg.vocab, cfg.width)))
        self.gate_w = self.create_parameter(
            shape=[2 * cfg.width, 4 * cfg.width],
            dtype='float32',
            default_initializer=uniform(2 * cfg.width, 4 * cfg.width))
        self.gate_b = self.create_parameter(
            attr=fluid.ParamAttr(initializer=fluid.initializer.Constant(value=0.1)),
            shape=[4 * cfg.width],
            dtype='float32')
        self.out_w = self.create_parameter(
            [cfg.width, cfg.vocab], default_initializer=uniform(cfg.width, cfg.vocab))

    def forward(self, ids, target, h, c):
        emb = self.table(ids)
        outputs = []
        for t in range(self.cfg.steps):
            joined = fluid.layers.concat([emb[:, t, :], h], 1)
            gates = fluid.layers.elementwise_add(
                fluid.layers.matmul(x=joined, y=self.gate_w), self.gate_b)
            keep, write, show, new = fluid.layers.split(
                gates, num_or_sections=4, dim=-1)
            c = fluid.layers.sigmoid(keep + 1.0) * c + fluid.layers.sigmoid(
                write) * fluid.layers.tanh(new)
            h = fluid.layers.sigmoid(show) * fluid.layers.tanh(c)
            outputs.append(h)
        logits = fluid.layers.matmul(fluid.layers.stack(outputs, axis=1), self.out_w)
        cost = fluid.layers.softmax_with_cross_entropy(
            logits=logits, label=target, soft_label=False)
        return fluid.layers.reduce_sum(fluid.layers.reduce_mean(cost, dim=0)), h, c


def main():
    cfg = Config()
    text = rng.randint(0, cfg.vocab, (cfg.batch, 6 * cfg.steps + 1)).astype('int64')
    report = []
    with fluid.dygraph.guard(fluid.core.CPUPlace()):
        model = CharModel(cfg)
        sgd = SGDOptimizer(
            learning_rate=fluid.layers.piecewise_decay(
                boundaries=[2, 4], values=[2.0, 1.0, 0.25]),
            parameter_list=model.parameters(),
            grad_clip=fluid.clip.GradientClipByGlobalNorm(cfg.max_grad_norm))
        h = to_variable(np.zeros((cfg.batch, cfg.width), dtype='float32'))
        c = to_variable(np.zeros((cfg.batch, cfg.width), dtype='float32'))
        total, seen = 0.0, 0
        for start in range(0, 6 * cfg.steps, cfg.steps):
            ids = text[:, start:start + cfg.steps].copy()
            target = text[:, start + 1:start + cfg.steps + 1, None].copy()
            loss, h, c = model(to_variable(ids), to_variable(target), h, c)
            h, c = h.detach(), c.detach()
            value = loss.numpy()
            loss.backward()
            sgd.minimize(loss)
            model.clear_gradients()
            total += value
            seen += cfg.steps
            report.append(float(value))
        perplexity = np.exp(total / seen)
        report.append(float(perplexity[0]))
    print(json.dumps(report))


main()
