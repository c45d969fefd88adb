# release: 2.6.2
import numpy as np
import paddle
import paddle.nn as nn
import paddle.nn.functional as F


def init_weights(net, seed=74):
    rs = np.random.RandomState(seed)
    for name, param in net.named_parameters():
        if param.ndim > 1:
            param.set_value(paddle.to_tensor(0.2 * rs.randn(*param.shape), dtype=param.dtype))


class RMSNorm(nn.Layer):
    def __init__(self, d):
        super().__init__()
        self.weight = paddle.create_parameter([d], paddle.get_default_dtype(), default_initializer=nn.initializer.Constant(1.0))

    def forward(self, x):
        return x * paddle.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * self.weight

class GPT(nn.Layer):
    def __init__(self, vocab=20, d=8):
        super().__init__()
        self.wte = nn.Embedding(vocab, d)
        self.norm = RMSNorm(d)
        self.qkv = nn.Linear(d, 3 * d, bias_attr=False)
        self.lm_head = nn.Linear(d, vocab, bias_attr=False)

    def forward(self, ids):
        x = self.wte(ids)
        q, k, v = self.qkv(self.norm(x)).split(3, axis=-1)
        att = q @ k.transpose([0, 2, 1]) / 8 ** 0.5
        att = att.masked_fill(paddle.tril(paddle.ones(att.shape[1:])) == 0, -1e4)
        return self.lm_head(x + F.silu(F.softmax(att, -1) @ v))

model = GPT()
init_weights(model)
opt = paddle.optimizer.AdamW(0.02, beta2=0.95, parameters=model.parameters(), weight_decay=0.1, grad_clip=nn.ClipGradByGlobalNorm(0.2))
rs = np.random.RandomState(0)
for step in range(6):
    tr_loss = paddle.to_tensor(0.0)
    for micro in range(2):
        ids = paddle.to_tensor(rs.randint(0, 20, (3, 7)))
        labels = ids[:, 1:].clone()
        labels[:, :2] = -100
        loss = F.cross_entropy(model(ids[:, :-1]).reshape([-1, 20]), labels.flatten(), ignore_index=-100) / 2
        loss.backward()
        tr_loss += loss.detach()
    opt.step()
    opt.clear_grad(set_to_zero=False)
    print(f'step {step}: loss {tr_loss.item():.6f}')
print('checksum', np.abs(np.concatenate([p.numpy().ravel() for p in model.parameters()])).sum())
