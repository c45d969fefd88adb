# release: 1.8.5
"""Self-attention encoder with the aliases F, L and D, layer norm, Adam on a Noam schedule."""
import json

import numpy as np
import paddle.fluid as F
import paddle.fluid.dygraph as D
import paddle.fluid.layers as L

rng = np.random.RandomState(104)
cfg = {'vocab': 16, 'd_model': 8, 'heads': 2, 'act': 'gelu', 'dropout': 0.0, 'clip': 0.5}


def init(*shape):
    return F.initializer.NumpyArrayInitializer(rng.randn(*shape).astype('float32') * 0.4)


def linear(n_in, n_out, act=None, bias=None):
    return D.Linear(n_in, n_out, param_attr=F.ParamAttr(initializer=init(n_in, n_out)),
                    bias_attr=bias, act=act)


class Encoder(D.Layer):
    def __init__(self, cfg):
        super(Encoder, self).__init__()
        d = cfg['d_model']
        self.heads, self.d_head = cfg['heads'], d // cfg['heads']
        self.emb = D.Embedding([cfg['vocab'], d], padding_idx=0,
                               param_attr=F.ParamAttr(initializer=init(cfg['vocab'], d)))
        self.qkv = linear(d, 3 * d, bias=False)
        self.ln = D.LayerNorm(d, epsilon=1e-6)
        self.ffn = D.Sequential(linear(d, 12, cfg['act']), linear(12, d))
        self.cls = linear(d, 3)
        self.drop = lambda t: L.dropout(
            t, dropout_prob=cfg['dropout'], dropout_implementation='upscale_in_train')

    def by_head(self, t):
        return L.transpose(L.reshape(t, [0, 0, self.heads, self.d_head]), [0, 2, 1, 3])

    def forward(self, ids):
        mask = L.cast(ids > 0, 'float32')
        bias = L.unsqueeze((mask - 1.) * 10000., axes=[1, 2])
        bias = L.expand(bias, [1, self.heads, ids.shape[1], 1])
        bias.stop_gradient = True
        x = self.emb(ids)
        q, k, v = [self.by_head(t) for t in L.split(self.qkv(x), 3, dim=2)]
        score = L.matmul(q, k, transpose_y=True, alpha=self.d_head**-0.5)
        context = L.matmul(self.drop(L.softmax(score + bias)), v)
        context = L.transpose(context, perm=[0, 2, 1, 3])
        x = self.ln(x + L.reshape(context, [0, 0, self.heads * self.d_head]))
        x = L.elementwise_mul(x + self.ffn(x), mask, axis=0)
        return self.cls(L.reduce_sum(x, dim=1) / L.reduce_sum(mask, dim=1, keep_dim=True))


F.enable_dygraph(F.CPUPlace())
model = Encoder(cfg)
opt = F.optimizer.Adam(
    D.NoamDecay(1024, 3),
    beta1=0.9,
    beta2=0.98,
    epsilon=1e-9,
    parameter_list=model.parameters(),
    grad_clip=F.clip.GradientClipByGlobalNorm(cfg['clip']))
tokens = rng.randint(1, cfg['vocab'], (6, 5)).astype('int64')
tokens[::2, 3:] = 0
labels = rng.randint(0, 3, (6, 1)).astype('int64')
trace = []
for step in range(6):
    loss = L.reduce_mean(
        L.softmax_with_cross_entropy(model(D.to_variable(tokens)), D.to_variable(labels)))
    loss.backward()
    opt.minimize(loss)
    model.clear_gradients()
    trace.append(loss.numpy())
print(json.dumps(np.concatenate(trace).tolist()))
