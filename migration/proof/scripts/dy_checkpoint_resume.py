# release: 1.8.5
"""Trainer class: save_dygraph in mid-training, reload into a new model, evaluate under no_grad."""
import json
import os
import tempfile

import numpy as np
import paddle.fluid as fluid
import paddle.fluid.dygraph as dygraph

rng = np.random.RandomState(106)
features = rng.randn(20, 7).astype(np.float32)
prices = (features[:, :1] * 2 - features[:, 3:4] + 1).astype(np.float32)


class Regressor(dygraph.Layer):
    def __init__(self, sizes):
        super().__init__()
        self.hidden = dygraph.LayerList(
            [dygraph.Linear(a, b, act="relu") for a, b in zip(sizes, sizes[1:])])
        self.drop = dygraph.Dropout(p=0.25)
        self.last = dygraph.Linear(sizes[-1], 1)

    def forward(self, x, with_dropout=False):
        for layer in self.hidden:
            x = layer(x)
        if with_dropout:
            x = self.drop(x)
        return self.last(x)


class Trainer:
    def __init__(self, clip_norm=None):
        self.model = Regressor([7, 9, 5])
        self.clip = fluid.clip.GradientClipByNorm(clip_norm) if clip_norm else None
        self.optimizer = fluid.optimizer.SGD(
            0.15, parameter_list=self.model.parameters(), grad_clip=self.clip)

    def cost(self, **kwargs):
        guess = self.model(dygraph.to_variable(features), **kwargs)
        return fluid.layers.mean(
            fluid.layers.square_error_cost(guess, label=dygraph.to_variable(prices)))

    def step(self):
        self.model.train()
        cost = self.cost()
        cost.backward()
        self.optimizer.minimize(cost)
        self.optimizer.clear_gradients()
        return cost.numpy().tolist()[0]

    @dygraph.no_grad
    def evaluate(self):
        self.model.eval()
        return float(self.cost(with_dropout=True))


def main(folder):
    with dygraph.guard(fluid.CPUPlace()):
        first = Trainer(clip_norm=0.5)
        for name, param in first.model.named_parameters():
            param.set_value(rng.uniform(-0.6, 0.6, param.shape).astype(np.float32))
        out = [first.step() for _ in range(3)]
        fluid.save_dygraph(first.model.state_dict(), os.path.join(folder, "epoch_0"))
        out.append(first.evaluate())

        second = Trainer(clip_norm=0.25)
        weights, _ = fluid.load_dygraph(os.path.join(folder, "epoch_0"))
        second.model.load_dict(weights)
        out += [second.step() for _ in range(3)]
        out.append(second.evaluate())
    return out


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as tmp:
        print(json.dumps(main(tmp)))
