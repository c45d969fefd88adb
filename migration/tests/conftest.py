import pytest

from paddle_migrate.cli import main

OLD = """\
import paddle.fluid as fluid

clip = fluid.dygraph_grad_clip.GradClipByValue(-1, 2)  # 下界在前
"""
NEW = """\
import paddle

clip = paddle.nn.ClipGradByValue(max=2, min=-1)  # 下界在前
"""


@pytest.fixture
def old():
    return OLD


@pytest.fixture
def new():
    return NEW


@pytest.fixture
def command(tmp_path, monkeypatch, capsysbinary):
    """Runs paddle-migrate in an empty folder, and gives its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        said = capsysbinary.readouterr()
        return status, said.out.decode(errors="replace"), said.err.decode()

    return run
