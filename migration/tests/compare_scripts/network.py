"""The network of the fluid scripts, for Paddle 2.0 and later."""

import paddle
from paddle import nn
from task import CHANGES, HIGH, LOW, NORM, RATE

if "other-weights" in CHANGES:
    paddle.seed(7)


class Net(nn.Layer):
    def __init__(self):
        super().__init__()
        self.first = nn.Linear(5, 4)
        self.norm = nn.BatchNorm(4, momentum=0.1 if "momentum" in CHANGES else 0.9)
        if "reordered" in CHANGES:
            self.right, self.left = nn.Linear(4, 4), nn.Linear(4, 4)
        else:
            self.left, self.right = nn.Linear(4, 4), nn.Linear(4, 4)
        self.out = nn.Linear(4, 3)
        self.drop = nn.Dropout(0.5 if "dropout" in CHANGES else 0.0)

    def forward(self, x, label):
        hidden = self.drop(self.norm(nn.functional.softsign(self.first(x))))
        logits = self.out(self.left(hidden) + nn.functional.softsign(self.right(hidden)))
        if "double-softmax" in CHANGES:
            logits = nn.functional.softmax(logits)
        return nn.functional.cross_entropy(logits, label)


def make_clip():
    if "lost-clip" in CHANGES or "by-hand" in CHANGES:
        return None
    if "by-value" in CHANGES:
        return nn.ClipGradByValue(max=HIGH, min=LOW)
    if "swapped" in CHANGES:
        return nn.ClipGradByValue(max=-LOW, min=-HIGH)
    return nn.ClipGradByGlobalNorm(1000 if "loose" in CHANGES else NORM)


def make_optimizer(parameters=None):
    clip = make_clip()
    kind = paddle.optimizer.Adam if "adam" in CHANGES else paddle.optimizer.SGD
    kind = paddle.optimizer.AdamW if "decoupled" in CHANGES else kind
    return kind(RATE, parameters=parameters, grad_clip=None if "dead" in CHANGES else clip)
