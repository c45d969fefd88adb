# release: 2.4.2
import numpy as np
import paddle
import paddle.nn as nn
import paddle.fluid as fluid
from paddle.fluid.dygraph.base import to_variable


def init_weights(net, seed=64):
    rs = np.random.RandomState(seed)
    for name, param in net.named_parameters():
        if param.ndim > 1:
            param.set_value(paddle.to_tensor(0.2 * rs.randn(*param.shape), dtype=param.dtype))


class CNN(fluid.dygraph.Layer):
    def __init__(self):
        super(CNN, self).__init__()
        self.embedding = fluid.dygraph.Embedding(size=[31, 6], dtype='float32', is_sparse=False)
        self.convs = nn.LayerList([nn.Conv2D(1, 3, (k, 6)) for k in (2, 3)])
        self.fc = fluid.dygraph.Linear(6, 2)

    def forward(self, inputs, label):
        emb = fluid.layers.unsqueeze(self.embedding(inputs), axes=[1])
        feats = [fluid.layers.reduce_max(fluid.layers.tanh(conv(emb)), dim=[2, 3]) for conv in self.convs]
        logits = self.fc(fluid.layers.dropout(paddle.concat(feats, 1), dropout_prob=0.0))
        cost, prob = fluid.layers.softmax_with_cross_entropy(logits, label, return_softmax=True)
        return fluid.layers.reduce_mean(cost), paddle.metric.accuracy(prob, label)

np.random.seed(0)
with fluid.dygraph.guard(fluid.CPUPlace()):
    model = CNN()
    init_weights(model)
    adam = fluid.optimizer.AdamOptimizer(learning_rate=0.02, parameter_list=model.parameters(),
                                         grad_clip=fluid.clip.GradientClipByGlobalNorm(clip_norm=0.2))
    total_loss = []
    for steps in range(8):
        doc = np.random.randint(0, 31, (8, 7)).astype('int64')
        avg_cost, acc = model(to_variable(doc), to_variable(doc[:, :1] % 2))
        avg_cost.backward()
        adam.minimize(avg_cost)
        model.clear_gradients()
        total_loss.append(avg_cost.numpy()[0])
        print("step: %d, ave loss: %f, acc: %f" % (steps, np.mean(total_loss), acc.numpy()))
    print('checksum', np.abs(np.concatenate([p.numpy().ravel() for p in model.parameters()])).sum())
