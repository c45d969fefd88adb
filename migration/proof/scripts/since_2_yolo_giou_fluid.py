# release: 2.2.2
import numpy as np
import paddle
import paddle.nn as nn
import paddle.nn.functional as F
import paddle.fluid.layers as L
from paddle import ParamAttr
from paddle.fluid.regularizer import L2Decay


def init_weights(net, seed=72):
    rs = np.random.RandomState(seed)
    state = net.state_dict()
    for key in state:
        if len(state[key].shape) >= 2:
            state[key] = rs.normal(0, 0.2, state[key].shape).astype('float32')
    net.set_state_dict(state)


class Head(nn.Layer):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2D(3, 8, 3, stride=2, padding=1, weight_attr=ParamAttr(learning_rate=0.5))
        self.out = nn.Conv2D(8, 5, 1, bias_attr=ParamAttr(regularizer=L2Decay(0.)))

    def forward(self, x):
        x = self.out(L.leaky_relu(self.conv(x), alpha=0.1))
        return L.transpose(x, perm=[0, 2, 3, 1])

def giou(a, b):
    a1, a2 = a[:, :, :, :2] - a[:, :, :, 2:] * 0.5, a[:, :, :, :2] + a[:, :, :, 2:] * 0.5
    b1, b2 = b[:, :, :, :2] - b[:, :, :, 2:] * 0.5, b[:, :, :, :2] + b[:, :, :, 2:] * 0.5
    inter = L.reduce_prod(L.relu(L.elementwise_min(a2, b2) - L.elementwise_max(a1, b1)), dim=-1)
    union = a[:, :, :, 2] * a[:, :, :, 3] + b[:, :, :, 2] * b[:, :, :, 3] - inter
    wh = paddle.maximum(a2, b2) - paddle.minimum(a1, b1)
    enclose = wh[:, :, :, 0] * wh[:, :, :, 1]
    return inter / (union + 1e-9) - (enclose - union) / enclose

net = Head()
init_weights(net)
lr = paddle.optimizer.lr.LinearWarmup(paddle.optimizer.lr.PiecewiseDecay([3], [0.05, 0.005]), 3, 0.0, 0.05)
opt = paddle.optimizer.Momentum(lr, 0.9, net.parameters(), weight_decay=L2Decay(5e-3), grad_clip=nn.ClipGradByGlobalNorm(2.))
rs = np.random.RandomState(1)
for i in range(8):
    out = net(paddle.to_tensor(rs.rand(2, 3, 8, 8).astype('float32')))
    gt = paddle.to_tensor(rs.uniform(0.3, 1, (2, 4, 4, 4)).astype('float32'))
    obj = paddle.to_tensor((rs.rand(2, 4, 4) > 0.7).astype('float32'))
    box = L.concat([L.sigmoid(out[:, :, :, :2]), L.exp(out[:, :, :, 2:4])], axis=-1)
    losses = {'iou': L.reduce_mean(L.reduce_sum((1 - giou(box, gt)) * obj, dim=[1, 2])),
              'obj': F.binary_cross_entropy_with_logits(out[:, :, :, 4], obj, reduction='sum') / 2}
    paddle.add_n(list(losses.values())).backward()
    opt.step()
    lr.step()
    opt.clear_grad()
    print(i, ' '.join('%s %.5f' % (k, v.numpy()[0]) for k, v in losses.items()))
print('checksum', np.abs(np.concatenate([p.numpy().ravel() for p in net.parameters()])).sum())
