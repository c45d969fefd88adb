# release: 2.2.2
import numpy as np
import paddle
import paddle.nn as nn
import paddle.fluid.layers as L
from paddle.fluid.clip import ClipGradBase
from paddle.fluid.dygraph import base as imperative_base

rng = np.random.RandomState(21)


def randn(*shape):
    return rng.randn(*shape).astype("float32")


def init_weights(model):
    for p in model.parameters():
        if len(p.shape) > 1:
            p.set_value(rng.normal(0, 0.3, p.shape).astype(p.numpy().dtype))


def checksum(model):
    return float(sum(np.abs(v.numpy()).sum() for v in model.state_dict().values()))


class AdaptiveClip(ClipGradBase):
    def __init__(self, ratio):
        super().__init__()
        self.ratio = ratio
    @imperative_base.no_grad
    def _dygraph_clip(self, params_grads):
        out = []
        for p, g in params_grads:
            limit = L.elementwise_max(L.sqrt(L.reduce_sum(L.square(p))), L.fill_constant([1], "float32", 0.1)) * self.ratio
            norm = L.sqrt(L.reduce_sum(L.square(g)))
            out.append((p, L.elementwise_mul(g, limit / L.elementwise_max(norm, limit))))
        return out
net = nn.Sequential(nn.Linear(5, 8), nn.Mish(), nn.Linear(8, 2))
init_weights(net)
opt = paddle.optimizer.SGD(0.3, parameters=net.parameters(), grad_clip=AdaptiveClip(0.1))
for step in range(6):
    loss = L.reduce_mean(L.smooth_l1(net(paddle.to_tensor(randn(8, 5))), paddle.to_tensor(randn(8, 2))))
    loss.backward()
    opt.step()
    opt.clear_grad()
    print(step, loss.numpy()[0])
print("checksum", checksum(net))
