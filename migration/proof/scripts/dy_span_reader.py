# release: 1.8.5
"""Answer span prediction with attention, Adam and polynomial decay."""
import json
import numpy as np
import paddle.fluid as F
import paddle.fluid.dygraph as D
import paddle.fluid.layers as L

rng = np.random.RandomState(110)
cfg = {"hidden_size": 8, "vocab_size": 18, "max_len": 6}


def _attr(name, *shape):
    return F.ParamAttr(name=name, initializer=F.initializer.NumpyArrayInitializer(rng.randn(*shape).astype("float32") * .4))


class Reader(D.Layer):
    def __init__(self, cfg):
        super(Reader, self).__init__()
        d = cfg["hidden_size"]
        self.word_emb = D.Embedding([cfg["vocab_size"], d], param_attr=_attr("word_embedding", cfg["vocab_size"], d))
        self.pos_emb = D.Embedding([cfg["max_len"], d], param_attr=_attr("pos_embedding", cfg["max_len"], d))
        self.ln = D.LayerNorm(d, param_attr=F.ParamAttr(name="ln_scale", initializer=F.initializer.Constant(1.)))
        self.q = D.Linear(d, d, param_attr=_attr("query.w_0", d, d))
        self.classifier = D.Linear(d, 2, param_attr=_attr("cls.w_0", d, 2), bias_attr=False)
        self.dropout = lambda i: L.dropout(i, 0., dropout_implementation="upscale_in_train") if self.training else i

    def forward(self, ids, start, end):
        pos = L.cast(L.reshape(L.range(0, ids.shape[1], 1, dtype="int32"), [1, -1]), "int64")
        pos.stop_gradient = True
        x = self.dropout(self.ln(self.word_emb(ids) + self.pos_emb(pos)))
        mask = L.unsqueeze(L.cast(ids != 0, "float32"), axes=[-1])
        bias = (1. - L.matmul(mask, mask, transpose_y=True)) * -10000.0
        bias.stop_gradient = True
        x = x + L.matmul(L.softmax(L.matmul(self.q(x), x, transpose_y=True) * 0.3 + bias), x)
        s, e = L.unstack(self.classifier(x), axis=-1)
        loss = L.softmax_with_cross_entropy(s, start) + L.softmax_with_cross_entropy(e, end)
        return L.reduce_mean(loss) / 2, s


def batch():
    ids = rng.randint(1, 18, (5, 6))
    ids[0, -1] = 0
    return [D.to_variable(a.astype("int64")) for a in (ids, rng.randint(0, 3, (5, 1)), rng.randint(2, 5, (5, 1)))]


trace = []
with D.guard(F.CPUPlace()):
    model = Reader(cfg)
    g_clip = F.clip.GradientClipByGlobalNorm(1.0)
    opt = F.optimizer.AdamOptimizer(D.PolynomialDecay(0.02, 4, 0.002), parameter_list=model.parameters(), grad_clip=g_clip)
    for step in range(5):
        loss, _ = model(*batch())
        loss.backward()
        opt.minimize(loss)
        model.clear_gradients()
        trace.extend([float(loss.numpy()), float(opt.current_step_lr())])
    with D.no_grad():
        model.eval()
        ids, start, end = batch()
        loss, logits = model(ids, start, end)
        trace.append(float(loss.numpy()))
        trace.append(float((L.argmax(logits, -1).numpy() == start.numpy()[:, 0]).mean()))
print(json.dumps(trace))
