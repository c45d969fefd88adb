"""Batch-norm state that a real release has just saved, loaded into the reference."""

import pickle
import subprocess

import numpy as np
import pytest
import torch

from paddle_conform import oracles
from paddle_conform.releases import span
from paddle_ref import nn

SAVE = """
import numpy as np, paddle
x = np.random.RandomState(0).randn(3, 4, 2, 3, 3).astype("float32") * 2 + 1

def train_and_save(layer, tensor, save):
    layer.weight.set_value(np.float32([2, -1]))
    layer.bias.set_value(np.float32([3, 5]))
    layer(tensor(x[0])), layer(tensor(x[1]))
    save(layer.state_dict())
    layer.eval()
    np.savez("run", x=x[2], y=layer(tensor(x[2])).numpy())

if hasattr(paddle, "enable_static"):
    save = lambda state: paddle.save(state, "bn.pdparams")
    train_and_save(paddle.nn.BatchNorm2D(2), paddle.to_tensor, save)
else:
    from paddle.fluid import CPUPlace, dygraph
    with dygraph.guard(CPUPlace()):
        save = lambda state: dygraph.save_dygraph(state, "bn")
        train_and_save(dygraph.BatchNorm(2), dygraph.to_variable, save)
"""


@pytest.mark.parametrize("version", span("from 1.7"))
def test_saved_state_gives_the_same_outputs(version, tmp_path):
    if not oracles.launcher(version).exists():
        pytest.skip(f"Paddle {version} is not installed: run `make oracles`")
    (tmp_path / "save.py").write_text(SAVE)
    subprocess.run([oracles.launcher(version), "save.py"], cwd=tmp_path, check=True)
    state = pickle.loads((tmp_path / "bn.pdparams").read_bytes())
    with np.load(tmp_path / "run.npz") as run:
        for layer in (nn.BatchNorm2D(2), nn.SyncBatchNorm(2)):
            layer.load_state_dict(state)
            torch.testing.assert_close(layer.eval()(torch.tensor(run["x"])), torch.tensor(run["y"]))
