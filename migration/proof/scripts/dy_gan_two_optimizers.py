# release: 1.7.2
"""Adversarial pair: two optimizers, a clip on one of them only, the default leaky_relu slope."""
import json

import numpy as np
import paddle.fluid as fluid
from paddle.fluid import layers
from paddle.fluid.dygraph_grad_clip import GradClipByValue

rng = np.random.RandomState(105)
BATCH = 8


class Generator(fluid.dygraph.Layer):
    def __init__(self):
        super(Generator, self).__init__()
        self.fc = fluid.dygraph.Linear(3, 18, act='relu')
        self.up = fluid.dygraph.Conv2DTranspose(
            num_channels=2, num_filters=1, filter_size=4, stride=2, padding=1, act='tanh')

    def forward(self, z):
        return self.up(layers.reshape(self.fc(z), [-1, 2, 3, 3]))


class Critic(fluid.dygraph.Layer):
    def __init__(self):
        super(Critic, self).__init__()
        self.conv = fluid.dygraph.Conv2D(1, 3, 3, stride=2, padding=1)
        self.fc = fluid.dygraph.Linear(27, 1)

    def forward(self, img):
        return self.fc(layers.flatten(layers.leaky_relu(self.conv(img))))


def randomise(net):
    net.set_dict({
        key: rng.normal(0, 0.4, value.shape).astype('float32')
        for key, value in sorted(net.state_dict().items())
    })
    return net


def bce(logit, target):
    label = layers.fill_constant(shape=[BATCH, 1], dtype='float32', value=target)
    return layers.reduce_mean(layers.sigmoid_cross_entropy_with_logits(x=logit, label=label))


log = []
with fluid.dygraph.guard(fluid.CPUPlace()):
    G, D = randomise(Generator()), randomise(Critic())
    g_opt = fluid.optimizer.RMSProp(0.01, parameter_list=G.parameters())
    d_opt = fluid.optimizer.SGD(0.3, parameter_list=D.parameters())
    for it in range(5):
        real = fluid.dygraph.to_variable(rng.rand(BATCH, 1, 6, 6).astype('float32'))
        z = fluid.dygraph.to_variable(rng.randn(BATCH, 3).astype('float32'))

        d_loss = (bce(D(real), 1.0) + bce(D(G(z).detach()), 0.0)) / 2
        d_loss.backward()
        d_opt.minimize(d_loss, grad_clip=GradClipByValue(-0.02, 0.04))
        D.clear_gradients()

        g_loss = bce(D(G(z)), 1.0)
        g_loss.backward()
        g_opt.minimize(g_loss)
        G.clear_gradients()
        D.clear_gradients()
        log += [d_loss.numpy()[0], g_loss.numpy()[0]]
print(json.dumps([float(v) for v in log]))
