"""Training goes on from fluid's checkpoints with the same losses, as the real releases ran it."""

import pytest

from paddle_conform import oracles
from paddle_migrate import migrate
from paddle_migrate.project.run import migrate_files
from paddle_migrate.results import Options
from proof import forked, resumes

FLUID = "import paddle.fluid as fluid\nfrom paddle.fluid.dygraph import BatchNorm, Conv2D\n"
NET = FLUID + "net = fluid.dygraph.Sequential(Conv2D(1, 2, 1), BatchNorm(2))\n"


@pytest.mark.parametrize("case", resumes.cases(), ids=lambda case: case.id)
def test_the_migrated_program_resumes_as_fluid_did(case):
    assert list(resumes.faults(case)) == []


@pytest.mark.parametrize(
    ("code", "needs_names"),
    [
        ("fluid.save_dygraph(net.state_dict(), 'a')\nnet.set_dict(state)", False),
        ("import os\nargs = parser.parse_args()\nprint(os.name, args.name, __name__)", False),
        ("tuned = [p for p in net.parameters() if 'norm_0' in p.name]", True),
        ("names = map(operator.attrgetter('name'), net.parameters())", True),
        ("print(net[1].full_name())", True),
        ("print(type(net[1]).__name__)", True),
        ("net.set_dict(state, use_structured_name=False)", True),
        ("def restore(anything, state):\n    anything.set_dict(state)", True),
        ("fluid.Executor(place)", True),
    ],
)
def test_a_batch_norm_is_plain_unless_names_may_be_read(code, needs_names):
    text = migrate(NET + code + "\n", "1.8").text
    assert "paddle.nn.BatchNorm2D" in text
    assert ("named_batch_norm(" in text) == needs_names


@pytest.mark.parametrize(
    ("other", "new"),
    [
        ("print([p.name for p in net.parameters()])", "named_batch_norm(paddle.nn.BatchNorm2D)(2)"),
        (FLUID + "print(isinstance(net[1], BatchNorm))", "paddle.nn.BatchNorm(2)"),
    ],
)
def test_what_another_file_does_decides_the_batch_norm(tmp_path, other, new):
    (tmp_path / "model.py").write_text(NET)
    (tmp_path / "train.py").write_text(f"from model import net\n{other}\n")
    results = migrate_files(sorted(tmp_path.glob("*.py")), Options("1.8", "3.3", write=False), map)
    [model] = [result.new for result in results if result.path.name == "model.py"]
    assert new in " ".join(model.decode().split())


@pytest.mark.parametrize(
    ("code", "is_wrapped"),
    [
        ("model.load_dict(state)", True),
        (
            "class A(Net):\n    def set_dict(self, s):\n        super().set_dict(s)",
            True,
        ),
        ("class A:\n    def load_dict(self):\n        self.load_dict()\nA().load_dict()", False),
        ("optimizer = fluid.optimizer.Adam()\noptimizer.set_dict(state)", False),
    ],
)
def test_only_what_may_be_a_layer_is_loaded_strictly(code, is_wrapped):
    once = migrate(f"import paddle.fluid as fluid\n{code}\nfluid.layers.ssd_loss(x)\n", "1.8").text
    assert ("strictly(" in once) == is_wrapped
    assert migrate(once, "1.8").text == once


def run_on_3_3(old, added):
    if not oracles.launcher("3.3.1").exists():
        pytest.skip("Paddle 3.3.1 is not installed")
    code = migrate(old, "1.8").text + added
    return forked.run({"main.py": code.encode()}, "3.3.1", ["main.py"])


def test_a_batch_norm_with_its_old_names_can_be_synchronized():
    done = run_on_3_3(
        NET + "print(net[1].weight.name)\n",
        "synced = paddle.nn.SyncBatchNorm.convert_sync_batchnorm(net)[1]\n"
        "print(type(synced).__name__, synced._mean.name)\n",
    )
    assert done.stdout.split() == ["batch_norm_0.w_0", "SyncBatchNorm", "batch_norm_0.w_1"]


def test_a_model_with_an_operator_that_is_gone_names_it():
    done = run_on_3_3(
        FLUID + "def load():\n    fluid.io.load_inference_model('.', exe)\n"
        "exe = fluid.Executor(fluid.CPUPlace())\n",
        "desc = paddle.static.Program().desc\n"
        "desc.block(0).append_op().set_type('lstm_unit')\n"
        "paddle.static.save_to_file('__model__', desc.serialize_to_string())\n"
        "load()\n",
    )
    assert "RuntimeError: This Paddle lacks the saved operators lstm_unit." in done.stderr
