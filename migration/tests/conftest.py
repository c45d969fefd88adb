import functools

import pytest

from paddle_migrate import engine
from paddle_migrate.cli import main
from paddle_migrate.project.plan import Plan
from paddle_migrate.releases import LATEST

OLD = """\
import paddle.fluid as fluid

clip = fluid.dygraph_grad_clip.GradClipByValue(-1, 2)  # 下界在前
"""
NEW = """\
import paddle

clip = paddle.nn.ClipGradByValue(max=2, min=-1)  # 下界在前
"""


@pytest.fixture(scope="module")
def _without_repeats():
    """For files that migrate many examples to every target, and replace no part of the tool.

    To decide on a stamp, each earlier target also migrates the code to the latest one.
    """
    migrated, known = engine._migrated, {}

    def once(module, mask):
        if module.target is not LATEST or module.plan != Plan(given=module.plan.given):
            return migrated(module, mask)
        key = module.source.text, module.plan.given, mask
        if key not in known:
            known[key] = migrated(module, mask)
        return known[key]._replace(trace=engine.Trace(known[key].trace))  # A stamp is appended.

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engine, "_migrated", once)
        patch.setattr(engine, "_compiles", functools.cache(engine._compiles))
        yield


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
