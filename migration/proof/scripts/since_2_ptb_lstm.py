# release: 2.2.2
import numpy as np
import paddle
import paddle.nn as nn
import paddle.nn.functional as F
import math


def init_weights(net, seed=91):
    rs = np.random.RandomState(seed)
    for p in net.parameters():
        p.set_value(rs.uniform(-0.3, 0.3, p.shape).astype('float32'))


class RnnLm(nn.Layer):
    def __init__(self, vocab, hidden, layers):
        super().__init__()
        self.embedder = nn.Embedding(vocab, hidden)
        self.lstm = nn.LSTM(hidden, hidden, num_layers=layers, dropout=0.0)
        self.fc = nn.Linear(hidden, vocab)

    def forward(self, x, states):
        y, (h, c) = self.lstm(self.embedder(x), states)
        return self.fc(y), (h.detach(), c.detach())

corpus = np.random.RandomState(0).zipf(1.5, (4, 25)).clip(0, 19).astype('int64')
model = RnnLm(20, 8, 2)
init_weights(model)
lr = paddle.optimizer.lr.LambdaDecay(1.0, lambda e: 0.5 ** max(e, 0))
sgd = paddle.optimizer.SGD(learning_rate=lr, parameters=model.parameters(), grad_clip=nn.ClipGradByGlobalNorm(0.25))
for epoch in range(2):
    states = (paddle.zeros([2, 4, 8]), paddle.zeros([2, 4, 8]))
    total, iters = 0.0, 0
    for i in range(0, 24, 6):
        x, y = paddle.to_tensor(corpus[:, i:i + 6]), paddle.to_tensor(corpus[:, i + 1:i + 7])
        logits, states = model(x, states)
        loss = F.softmax_with_cross_entropy(logits, y.unsqueeze(2))
        loss = paddle.sum(paddle.mean(paddle.squeeze(loss, [2]), axis=[0]))
        loss.backward()
        sgd.step()
        sgd.clear_grad()
        total += loss.numpy()
        iters += 6
        print('epoch %d ppl %.5f lr %.4f' % (epoch, np.exp(total / iters)[0], sgd.get_lr()))
    lr.step()
print('final ppl', math.exp(total / iters))
print('checksum %.6f' % sum(np.square(v.numpy()).sum() for v in model.state_dict().values()))
