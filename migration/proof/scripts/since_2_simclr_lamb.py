# release: 2.4.2
import numpy as np
import paddle
import paddle.nn as nn
import paddle.nn.functional as F


def init_weights(net, seed=36):
    rs = np.random.RandomState(seed)
    for p in net.parameters():
        if len(p.shape) > 1:
            p.set_value(rs.uniform(-0.3, 0.3, p.shape).astype('float32'))


class SimCLR(nn.Layer):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(10, 12, bias_attr=False), nn.BatchNorm1D(12), nn.ReLU(), nn.Linear(12, 6))
        self.logit_scale = self.create_parameter((1,), default_initializer=nn.initializer.Constant(np.log(1 / 0.2)))

    def forward(self, a, b):
        za, zb = F.normalize(self.encoder(a), axis=1), F.normalize(self.encoder(b), axis=1)
        logits = self.logit_scale.exp() * za @ zb.T
        labels = paddle.arange(len(a))
        acc = (logits.argmax(-1) == labels).astype('float32').mean()
        return (F.cross_entropy(logits, labels) + F.cross_entropy(logits.t(), labels)) / 2, acc

model = SimCLR()
init_weights(model)
opt = paddle.optimizer.Lamb(0.02, lamb_weight_decay=0.01, parameters=model.parameters(), grad_clip=nn.ClipGradByGlobalNorm(1.0),
                            exclude_from_weight_decay_fn=lambda p: len(p.shape) == 1)
rs = np.random.RandomState(0)
epoch_loss = 0
for step in range(8):
    x = rs.randn(8, 10)
    loss, acc = model(*[paddle.to_tensor((x + 0.5 * rs.randn(8, 10)).astype('float32')) for _ in range(2)])
    loss.backward()
    opt.step()
    opt.clear_grad()
    epoch_loss += loss.detach()
    print(step, loss.item(), acc.item(), model.logit_scale.numpy()[0])
print('mean', (epoch_loss / 8).numpy()[0])
print('checksum', sum(float(np.abs(p.numpy()).sum()) for p in model.parameters()))
