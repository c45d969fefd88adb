# release: 1.8.5
"""Squeeze-and-excite net: LayerHelper activation, model and optimizer state saved and restored."""
import json
import tempfile

import numpy as np
import paddle.fluid as fluid
from paddle.fluid.layer_helper import LayerHelper

rng = np.random.RandomState(208)


class SENet(fluid.dygraph.Layer):
    def __init__(self, channels=4):
        super(SENet, self).__init__()
        self._channels = channels
        self._conv = fluid.dygraph.Conv2D(
            num_channels=2, num_filters=channels, filter_size=3, dilation=2, padding=2, groups=2,
            bias_attr=False)
        self._bn = fluid.dygraph.BatchNorm(channels, act=None)
        self._pool = fluid.dygraph.Pool2D(pool_type='avg', global_pooling=True)
        self._squeeze = fluid.dygraph.Linear(channels, 2, act='tanh')
        self._excite = fluid.dygraph.Linear(2, channels, act='sigmoid')
        self._head = fluid.dygraph.Linear(channels, 3)

    def pooled(self, x):
        return fluid.layers.squeeze(self._pool(x), axes=[2, 3])

    def forward(self, x):
        x = self._bn(self._conv(x))
        x = fluid.layers.elementwise_mul(x, self._excite(self._squeeze(self.pooled(x))), axis=0)
        x = LayerHelper(self.full_name(), act='relu').append_activation(x)
        return self._head(self.pooled(x))


def one_step(net, opt, images, labels):
    prob = fluid.layers.softmax(net(fluid.dygraph.to_variable(images)), use_cudnn=False)
    loss = fluid.layers.mean(
        fluid.layers.cross_entropy(input=prob, label=fluid.dygraph.to_variable(labels)))
    loss.backward()
    opt.minimize(loss)
    net.clear_gradients()
    return loss.numpy()[0].item()


fluid.enable_dygraph(fluid.CPUPlace())
net = SENet()
for layer in (net._conv, net._squeeze, net._excite, net._head):
    layer.weight.set_value(rng.randn(*layer.weight.shape).astype('float32'))
opt = fluid.optimizer.Momentum(
    learning_rate=fluid.dygraph.PiecewiseDecay([2], [0.5, 0.3], 0),
    momentum=0.9,
    parameter_list=net.parameters(),
    grad_clip=fluid.clip.GradientClipByNorm(0.05))
data = rng.randn(9, 2, 5, 5).astype('float32'), rng.randint(0, 3, (9, 1)).astype('int64')

losses = [one_step(net, opt, *data) for _ in range(3)]
with tempfile.TemporaryDirectory() as out_dir:
    fluid.dygraph.save_dygraph(net.state_dict(), out_dir + '/se')
    fluid.dygraph.save_dygraph(opt.state_dict(), out_dir + '/se')
    losses += [one_step(net, opt, *data) for _ in range(2)]
    para_dict, opti_dict = fluid.dygraph.load_dygraph(out_dir + '/se')
net.set_dict(para_dict)
opt.set_dict(opti_dict)
losses += [one_step(net, opt, *data) for _ in range(3)]
fluid.disable_dygraph()
print(json.dumps(losses))
