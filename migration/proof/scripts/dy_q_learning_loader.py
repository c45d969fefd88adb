# release: 1.7.2
"""Q-learning from a DataLoader: a target network, tensor operators, exponential decay, no clip."""
import json

import numpy as np
import paddle.fluid as fluid
import paddle.fluid.layers as layers
from paddle.fluid.dygraph import Layer, Linear

rng = np.random.RandomState(108)
ACTIONS, GAMMA = 3, 0.9
replay = [(rng.randn(8, 4).astype('float32'), rng.randint(0, ACTIONS, (8, 1)).astype('int64'),
           rng.rand(8).astype('float32'), rng.randn(8, 4).astype('float32'),
           (rng.rand(8) < 0.3).astype('int64')) for _ in range(6)]


class QNet(Layer):
    def __init__(self):
        super(QNet, self).__init__()
        self.body = Linear(4, 10)
        self.value = Linear(10, 1)
        self.advantage = Linear(10, ACTIONS)

    def forward(self, obs):
        h = layers.relu(self.body(obs))
        adv = self.advantage(h)
        return adv - layers.reduce_mean(adv, dim=1, keep_dim=True) + self.value(h)


def td_loss(online, target, obs, action, reward, next_obs, done):
    best = layers.reduce_max(target(next_obs), dim=1)
    goal = reward + (1.0 - done.astype('float32')) * GAMMA * best
    goal.stop_gradient = True
    taken = layers.reduce_sum(
        layers.elementwise_mul(layers.one_hot(action, ACTIONS), online(obs)), dim=1)
    return layers.reduce_mean(layers.square(layers.clip(taken - goal, min=-2.0, max=2.0)))


def run():
    place = fluid.CPUPlace()
    errors = []
    with fluid.dygraph.guard(place):
        online, target = QNet(), QNet()
        for p in online.parameters():
            p.set_value((rng.randn(*p.shape) * 0.4).astype('float32'))
        optimizer = fluid.optimizer.SGD(
            learning_rate=fluid.dygraph.ExponentialDecay(
                learning_rate=0.1, decay_steps=2, decay_rate=0.5, staircase=True),
            parameter_list=online.parameters())
        loader = fluid.io.DataLoader.from_generator(capacity=4, return_list=True)
        loader.set_batch_generator(lambda: iter(replay), places=place)
        for i, batch in enumerate(loader()):
            if i % 3 == 0:
                target.set_dict(online.state_dict())
            loss = td_loss(online, target, *batch)
            loss.backward()
            optimizer.minimize(loss)
            online.clear_gradients()
            errors.append(float(loss.numpy()[0]))
    return errors


print(json.dumps(run()))
