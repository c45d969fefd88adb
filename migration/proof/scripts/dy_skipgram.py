# release: 1.7.2
"""Skip-gram with negative samples: two tables, full dotted paths, an accumulating meter."""
import json

import numpy as np
import paddle
import paddle.fluid

prng = np.random.RandomState(202)


class AverageMeter(object):
    def __init__(self):
        self.sum, self.count = 0, 0

    def update(self, val, n=1):
        self.sum += val * n
        self.count += n

    @property
    def avg(self):
        return self.sum / self.count


class SkipGram(paddle.fluid.dygraph.Layer):
    def __init__(self, words, dim):
        super(SkipGram, self).__init__()
        for name in ('centre', 'context'):
            start = paddle.fluid.initializer.NumpyArrayInitializer(
                prng.uniform(-1, 1, (words, dim)).astype('float32'))
            setattr(self, name, paddle.fluid.dygraph.Embedding(
                size=[words, dim],
                param_attr=paddle.fluid.ParamAttr(name=name + '_table', initializer=start)))

    def forward(self, centre, others, is_real):
        c = paddle.fluid.layers.unsqueeze(self.centre(centre), axes=[2])
        score = paddle.fluid.layers.squeeze(
            paddle.fluid.layers.matmul(self.context(others), c), axes=[2])
        return paddle.fluid.layers.reduce_mean(
            paddle.fluid.layers.sigmoid_cross_entropy_with_logits(score, is_real))


meter, out = AverageMeter(), []
with paddle.fluid.dygraph.guard(place=paddle.fluid.CPUPlace()):
    model = SkipGram(9, 4)
    opt = paddle.fluid.optimizer.AdagradOptimizer(
        learning_rate=0.3, epsilon=1e-3, parameter_list=model.parameters())
    for size in (8, 8, 8, 8, 5):
        centre = prng.randint(0, 9, size).astype('int64')
        others = prng.randint(0, 9, (size, 4)).astype('int64')
        others[:, 0] = (centre + 1) % 9
        is_real = np.zeros((size, 4), 'float32')
        is_real[:, 0] = 1
        loss = model(*map(paddle.fluid.dygraph.to_variable, (centre, others, is_real)))
        loss.backward()
        opt.minimize(loss, grad_clip=paddle.fluid.dygraph_grad_clip.GradClipByNorm(clip_norm=0.002))
        model.clear_gradients()
        meter.update(loss.numpy(), size)
        out.append(float(meter.avg[0]))
print(json.dumps(out))
