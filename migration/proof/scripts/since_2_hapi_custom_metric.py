# release: 2.4.2
import numpy as np
import paddle
import paddle.nn as nn
from paddle.static import InputSpec


def init_weights(net, seed=11):
    rs = np.random.RandomState(seed)
    for p in net.parameters():
        p.set_value(rs.uniform(-0.3, 0.3, p.shape).astype('float32'))


class Forecaster(nn.Layer):
    def __init__(self):
        super().__init__()
        self.rnn = nn.GRU(1, 8)
        self.fc = nn.Linear(8, 1)

    def forward(self, x):
        out, _ = self.rnn(x)
        return self.fc(out[:, -1, :])

class MAE(paddle.metric.Metric):
    def __init__(self):
        super().__init__()
        self.reset()

    def compute(self, pred, label):
        return paddle.mean(paddle.abs(pred - label))

    def update(self, err):
        self.errors.append(err[0])

    def accumulate(self):
        return float(np.mean(self.errors))

    def reset(self):
        self.errors = []

    def name(self):
        return 'mae'

series = np.sin(np.arange(60) * 0.4).astype('float32')
X = np.stack([series[i:i + 6] for i in range(48)])[..., None]
Y = series[6:54, None]
net = Forecaster()
init_weights(net)
model = paddle.Model(net, InputSpec([None, 6, 1], 'float32', 'x'), InputSpec([None, 1], 'float32', 'y'))
model.prepare(paddle.optimizer.Adam(0.03, parameters=net.parameters(), grad_clip=nn.ClipGradByValue(0.05)), nn.MSELoss(), MAE())
for i in range(0, 48, 8):
    loss, _ = model.train_batch([X[i:i + 8]], [Y[i:i + 8]])
    print('loss', loss[0][0])
result = model.evaluate(paddle.io.TensorDataset([paddle.to_tensor(X), paddle.to_tensor(Y)]), batch_size=16, verbose=0)
print('mae', result['mae'])
print('checksum %.6f' % sum(np.square(v.numpy()).sum() for v in net.state_dict().values()))
