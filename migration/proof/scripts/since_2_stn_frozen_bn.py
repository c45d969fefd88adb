# release: 2.4.2
import numpy as np
import paddle
import paddle.fluid as fluid
import paddle.nn as nn
import paddle.nn.functional as F


rng = np.random.RandomState(44)


def randn(*shape):
    return rng.randn(*shape).astype("float32")


def init_weights(model):
    for p in model.parameters():
        if len(p.shape) > 1:
            p.set_value(rng.normal(0, 0.3, p.shape).astype(p.numpy().dtype))


def checksum(model):
    return float(sum(np.abs(v.numpy()).sum() for v in model.state_dict().values()))


class STN(nn.Layer):
    def __init__(self):
        super().__init__()
        self.stem = nn.Conv2D(1, 1, 3, padding=1)
        self.loc = nn.Linear(36, 6)
        frozen = lambda: paddle.ParamAttr(learning_rate=0.0, regularizer=fluid.regularizer.L2Decay(0.0))
        self.body = nn.Sequential(nn.Conv2D(1, 3, 3), nn.BatchNorm2D(3, weight_attr=frozen(), bias_attr=frozen(), use_global_stats=True), nn.Hardsigmoid())
        self.fc = nn.Linear(12, 3)

    def forward(self, x):
        theta = 0.1 * self.loc(x.flatten(1)).reshape([-1, 2, 3]) + paddle.eye(2, 3)
        x = F.grid_sample(self.stem(x), F.affine_grid(theta, x.shape), padding_mode="border")
        return self.fc(fluid.layers.pool2d(self.body(x), 2, "avg", 2).flatten(1))
net = STN()
init_weights(net)
opt = paddle.optimizer.Momentum(0.1, parameters=net.parameters(), weight_decay=0.01, grad_clip=fluid.clip.GradientClipByGlobalNorm(0.4))
weight = paddle.to_tensor([1.0, 2.0, 0.5])
for step in range(6):
    loss = F.cross_entropy(net(paddle.to_tensor(randn(6, 1, 6, 6))), paddle.to_tensor(rng.randint(0, 3, (6, 1))), weight=weight)
    loss.backward()
    opt.minimize(loss)
    net.clear_gradients()
    print(step, loss.numpy()[0])
print("checksum", checksum(net))
