# release: 1.6.1
"""Early dygraph: name scopes, FC without an input size, ids with a trailing 1, Adagrad."""
import json

import numpy as np
import paddle.fluid as fluid
from paddle.fluid.dygraph.base import to_variable
from paddle.fluid.dygraph.nn import FC, Embedding

rng = np.random.RandomState(107)
VOCAB, LENGTH, WIDTH = 20, 5, 6


def fixed(*shape):
    value = rng.uniform(-0.7, 0.7, shape).astype("float32")
    return fluid.ParamAttr(initializer=fluid.initializer.NumpyArrayInitializer(value))


class BagOfWords(fluid.dygraph.Layer):
    def __init__(self, name_scope):
        super(BagOfWords, self).__init__(name_scope)
        self.embedding = Embedding(
            self.full_name(), size=[VOCAB, WIDTH], param_attr=fixed(VOCAB, WIDTH))
        self._hidden = FC(self.full_name(), size=8, act="tanh", param_attr=fixed(WIDTH, 8))
        self._polarity = FC(self.full_name(), 2, act="softmax", param_attr=fixed(8, 2))

    def forward(self, words):
        emb = self.embedding(words)
        bag = fluid.layers.tanh(fluid.layers.reduce_sum(emb, dim=1))
        return self._polarity(self._hidden(bag))


def train():
    words = rng.randint(0, VOCAB, (10, LENGTH, 1)).astype("int64")
    polarity = rng.randint(0, 2, (10, 1)).astype("int64")
    costs = []
    with fluid.dygraph.guard(fluid.CPUPlace()):
        net = BagOfWords("bow")
        adagrad = fluid.optimizer.Adagrad(learning_rate=0.05, initial_accumulator_value=0.01)
        clip = fluid.dygraph_grad_clip.GradClipByGlobalNorm(0.2)
        for step in range(5):
            label = to_variable(polarity)
            label.stop_gradient = True
            cost = fluid.layers.cross_entropy(input=net(to_variable(words)), label=label)
            avg_cost = fluid.layers.mean(x=cost)
            avg_cost.backward()
            adagrad.minimize(avg_cost, grad_clip=clip)
            net.clear_gradients()
            costs.append(float(np.mean(avg_cost.numpy())))
    return costs


print(json.dumps(train()))
