"""Whole models, through .pdparams files, from real releases into torch and back."""

import subprocess

import numpy as np
import pytest
import torch
from torch import nn

import paddle_ref
from paddle_conform import oracles
from paddle_conform.releases import span

# Both scripts save their own weights, then load ours, and keep the output of each.
MODERN = """
import numpy as np, paddle
from paddle import nn

class Net(nn.Layer):
    def __init__(self):
        super().__init__()
        self.image = nn.Sequential(
            nn.Conv2D(4, 4, 1), nn.InstanceNorm2D(4), nn.Conv2DTranspose(4, 4, 1),
            nn.GroupNorm(2, 4), nn.BatchNorm2D(4), nn.PReLU(4), nn.LayerNorm([4, 4]),
        )
        self.words = nn.Embedding(4, 4)
        self.lstm = nn.LSTM(4, 2, num_layers=2, direction="bidirectional")
        self.gru = nn.GRU(4, 4)
        self.rnn = nn.SimpleRNN(4, 4)
        self.encoder = nn.TransformerEncoderLayer(4, 2, 4)
        self.square = nn.Linear(4, 4)
        self.pair = nn.Bilinear(4, 4, 3)

    def forward(self, x):
        x = self.image(x).mean(1) + self.words(paddle.arange(4))
        x = self.encoder(self.rnn(self.gru(self.lstm(x)[0])[0])[0])
        return self.pair(self.square(x[:, 0]), x[:, 1])

random = np.random.RandomState(0)
x = random.randn(2, 4, 4, 4).astype("float32")
net = Net()
net.eval()
for key, weight in net.state_dict().items():
    low = 0.5 if "variance" in key else -1
    weight.set_value(random.uniform(low, 1, weight.shape).astype("float32"))
paddle.save(net.state_dict(), "theirs.pdparams")
theirs = net(paddle.to_tensor(x)).numpy()
net.set_state_dict(paddle.load("ours.pdparams"))
np.savez("run", x=x, theirs=theirs, ours=net(paddle.to_tensor(x)).numpy())
"""

FLUID = """
import numpy as np
from paddle.fluid import CPUPlace, dygraph

x = np.random.RandomState(0).randn(2, 4, 4, 4).astype("float32")
with dygraph.guard(CPUPlace()):
    net = dygraph.Sequential(dygraph.Conv2D(4, 4, 1), dygraph.BatchNorm(4), dygraph.Linear(4, 4))
    net(dygraph.to_variable(x))
    net.eval()
    dygraph.save_dygraph(net.state_dict(), "theirs")
    theirs = net(dygraph.to_variable(x)).numpy()
    net.set_dict(dygraph.load_dygraph("ours")[0])
    np.savez("run", x=x, theirs=theirs, ours=net(dygraph.to_variable(x)).numpy())
"""


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.image = nn.Sequential(
            nn.Conv2d(4, 4, 1),
            nn.InstanceNorm2d(4, affine=True),
            nn.ConvTranspose2d(4, 4, 1),
            nn.GroupNorm(2, 4),
            nn.BatchNorm2d(4),
            nn.PReLU(4),
            nn.LayerNorm([4, 4]),
        )
        self.words = nn.Embedding(4, 4)
        self.lstm = nn.LSTM(4, 2, num_layers=2, bidirectional=True, batch_first=True)
        self.gru = nn.GRU(4, 4, batch_first=True)
        self.rnn = nn.RNN(4, 4, batch_first=True)
        self.encoder = nn.TransformerEncoderLayer(4, 2, 4, batch_first=True)
        self.square = nn.Linear(4, 4)
        self.pair = nn.Bilinear(4, 4, 3)

    def forward(self, x):
        x = self.image(x).mean(1) + self.words(torch.arange(4))
        x = self.encoder(self.rnn(self.gru(self.lstm(x)[0])[0])[0])
        return self.pair(self.square(x[:, 0]), x[:, 1])


def small_net():
    return nn.Sequential(nn.Conv2d(4, 4, 1), paddle_ref.nn.BatchNorm2D(4), nn.Linear(4, 4))


@pytest.mark.parametrize("version", span("from 1.7"))
def test_both_frameworks_give_the_same_outputs_from_either_file(version, tmp_path):
    if not oracles.launcher(version).exists():
        pytest.skip(f"Paddle {version} is not installed: run `make oracles`")
    script, build = (MODERN, Net) if version in span("from 2.0") else (FLUID, small_net)
    torch.manual_seed(0)
    model = build()
    model(torch.randn(2, 4, 4, 4) + 1)
    paddle_ref.save_pdparams(model.eval(), tmp_path / "ours.pdparams")
    (tmp_path / "run.py").write_text(script)
    subprocess.run([oracles.launcher(version), "run.py"], cwd=tmp_path, check=True)
    with np.load(tmp_path / "run.npz") as run:
        x, theirs, ours = (torch.tensor(run[name]) for name in ("x", "theirs", "ours"))
    assert not torch.allclose(theirs, ours, atol=0.01)
    torch.testing.assert_close(model(x), ours, rtol=1e-4, atol=1e-5)
    paddle_ref.load_pdparams(model, tmp_path / "theirs.pdparams")
    torch.testing.assert_close(model(x), theirs, rtol=1e-4, atol=1e-5)
