"""paddle-migrate compare, on the real releases."""

import json
import math
import shlex
from pathlib import Path

import pytest

from paddle_conform.oracles import launcher
from paddle_migrate.compare import plot, report
from paddle_migrate.compare.inquiry import Inquiry
from paddle_migrate.compare.interpreters import interpreter
from paddle_migrate.compare.records import Script
from paddle_migrate.compare.runs import Runner, Settings
from paddle_migrate.compare.verdict import Judge

SCRIPTS = Path(__file__).parent / "compare_scripts"
# In the scripts, the rate times the clip's threshold.
CLIPPED_UPDATE = 0.5 * 0.05


def python(release, changes=""):
    if not launcher(release).exists():
        pytest.skip(f"Paddle {release} is not installed: make oracles")
    return f"CHANGES={changes} {shlex.quote(str(launcher(release)))}"


@pytest.fixture
def compare(command):
    """Each side is a script, a release and the changes to make, with spaces between."""

    def run(old, new, *options):
        (old, *old_python), (new, *new_python) = old.split(), new.split()
        status, said, errors = command(
            *("compare", SCRIPTS / f"{old}.py", SCRIPTS / f"{new}.py", "--format", "json"),
            *("--old-python", python(*old_python), "--new-python", python(*new_python)),
            *("--steps", 3, *options),
        )
        assert errors == ""
        result = json.loads(said)
        assert status == (result["verdict"] != "agree")
        return result

    return run


def column(result, side, name):
    return [step[side][name] for step in result["steps"]]


def ids(messages):
    return [message["id"] for message in messages]


@pytest.fixture(scope="module")
def against(tmp_path_factory):
    """Compares on 3.3.1 with one old run for each set of changes, since a run takes seconds."""
    inquiries = {}

    def script(side, name, changes):
        words = interpreter(python("3.3.1", changes), side)
        return Script(side, str(SCRIPTS / f"paddle_{name}.py"), words)

    def run(name, changes, old_changes=""):
        if old_changes not in inquiries:
            runner = Runner(Settings(steps=3), tmp_path_factory.mktemp("weights"))
            old = runner.lead(script("old", "dygraph", old_changes))
            inquiries[old_changes] = Inquiry(runner, Judge(1e-4, 3), old)
        return inquiries[old_changes].compare(script("new", name, f"other-weights,{changes}"))

    return run


def test_numbers_that_can_be_checked_by_hand(compare):
    both = "two_players 3.3.1"
    options = "--steps", 9, "--plot", "p.png", "--scale-clip", 0.01
    result = compare(both, both, *options, "--", "--threshold", 400)
    assert (result["format"], result["verdict"], result["first_step"]) == (1, "agree", None)
    for side in ("old", "new"):
        # a has norm 5, then 3. b has norm 10, and each of its steps leaves a quarter.
        assert column(result, side, "loss") == pytest.approx([12.5, 50, 4.5, 3.125])
        assert column(result, side, "gradient_before_clip") == pytest.approx([5, 10, 3, 2.5])
        assert column(result, side, "gradient_after_clip") == pytest.approx([4, 10, 3, 2.5])
        assert column(result, side, "update") == pytest.approx([2, 7.5, 1.5, 1.875])
        assert column(result, side, "clip_bit") == [True, False, False, False]
    assert ids(result["notes"]) == ["short", "no-evaluation", "scaled"]
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_weights_are_handed_over_despite_another_order_and_a_checkpoint(compare):
    changes = "other-weights,reordered,checkpoint,swallow,minimize,by-hand"
    result = compare("paddle_dygraph 3.3.1", f"paddle_dygraph 3.3.1 {changes}", "--ignore", "start")
    assert (result["verdict"], result["new"]["unmatched"]) == ("agree", [])
    assert column(result, "new", "loss") == pytest.approx(column(result, "old", "loss"))
    assert column(result, "new", "update") == pytest.approx([CLIPPED_UPDATE] * 3, rel=1e-4)
    assert (result["new"]["clip"], ids(result["notes"])) == ("by-hand", ["ignored", "shuffle"])


@pytest.mark.parametrize(
    ("name", "changes", "old_changes", "clip"),
    [
        ("static", "", "", "bit"),
        ("static", "by-hand", "by-value", "by-hand"),
        ("static", "by-value,old-ir", "by-value", "bit"),
    ],
)
def test_a_right_migration_agrees(against, name, changes, old_changes, clip):
    found = against(name, changes, old_changes)
    assert (found.verdict, found.new.clip, found.new.clipped_steps) == ("agree", clip, [1, 2, 3])
    assert (found.new.mode, len(found.pairing.pairs)) == (name, 12)


@pytest.mark.parametrize(
    ("name", "changes", "old_changes", "reasons", "clip"),
    [
        ("dygraph", "lost-clip", "", ["clip", "update", "clip-setting"], "none"),
        ("dygraph", "loose", "", ["clip", "update", "clip-setting"], "idle"),
        ("static", "dead", "", ["clip", "update", "clip-setting"], "dead"),
        ("dygraph", "swapped", "by-value", ["clip", "update", "clip-setting"], "bit"),
        ("static", "dropout", "", ["dropout-rates"], "bit"),
    ],
)
def test_a_planted_fault_is_caught(against, name, changes, old_changes, reasons, clip):
    found = against(name, changes, old_changes)
    assert (found.verdict, found.step, found.new.clip) == ("part", 1, clip)
    assert [reason.id for reason in found.reasons] == reasons
    assert "\nIt begins in the " in report.as_text(found, "en")
    assert "\n差异始于" in report.as_text(found, "zh")
    lines = plot.draw(found).axes[1].lines
    assert list(lines[1].get_ydata()) == [step.update for step in found.new.totals]


def test_data_that_cannot_be_seeded_makes_it_meaningless(against):
    found = against("dygraph", "entropy")
    assert (found.verdict, found.step, found.reasons[0].id) == ("meaningless", 1, "data")
    assert found.where.stage == "data"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("fluid_dygraph 1.6.1", "paddle_dygraph 2.0.0"),
        ("fluid_dygraph 1.7.2", "paddle_dygraph 2.6.2"),
        ("fluid_static 1.6.1 param-attr,compiled,loader", "paddle_static 2.6.2"),
        ("fluid_static 1.8.5 on-optimizer,parallel", "paddle_static 2.0.0"),
    ],
)
def test_fluid_agrees_with_its_migration(compare, old, new):
    result = compare(old, new, "--rtol", 1e-4)
    assert (result["verdict"], result["old"]["paddle"]) == ("agree", old.split()[1])
    for side in ("old", "new"):
        assert column(result, side, "clip_bit") == [True] * 3
        assert column(result, side, "update") == pytest.approx([CLIPPED_UPDATE] * 3, rel=1e-4)


def test_a_dead_clip_that_the_migration_woke_up(compare):
    result = compare("fluid_static 1.7.2 too-early", "paddle_static 2.0.0")
    assert (result["verdict"], result["first_step"]) == ("part", 1)
    assert (result["old"]["clip"], result["new"]["clip"]) == ("dead", "bit")
    first = result["steps"][0]
    assert math.isclose(first["old"]["loss"], first["new"]["loss"], rel_tol=1e-5)


def test_dropout_is_switched_off_in_fluid(compare):
    result = compare("fluid_dygraph 1.8.5 dropout", "fluid_static 1.7.2 dropout")
    assert (result["verdict"], "dropout-off" in ids(result["notes"])) == ("agree", True)


def test_the_change_to_adam_is_named(compare):
    result = compare("fluid_dygraph 1.8.5 adam", "paddle_dygraph 2.0.0 adam", "--rtol", 2e-5)
    assert result["verdict"] == "part"
    assert "adam" in ids(result["reasons"])


def test_a_backward_pass_that_a_hook_starts_is_no_loss(command):
    Path("hooked.py").write_text(
        "import paddle\n"
        "w = paddle.create_parameter([1], 'float32', attr=paddle.nn.initializer.Constant(2.0))\n"
        "other = paddle.to_tensor([50.0], stop_gradient=False)\n"
        "w.register_hook(lambda gradient: paddle.autograd.backward([other], [gradient.clone()]))\n"
        "(w * w).backward()\n"
        "paddle.optimizer.SGD(0.1, parameters=[w]).step()\n"
    )
    pythons = "--old-python", python("3.3.1"), "--new-python", python("3.3.1")
    said = command("compare", "hooked.py", "hooked.py", *pythons, "--steps", 1, "--format", "json")
    assert column(json.loads(said[1]), "new", "loss") == [4.0]


def test_a_seed_on_the_default_program_is_a_seed(command):
    """That is how migrated dygraph code keeps fluid's seed."""
    training = (
        "layer = paddle.nn.Linear(4, 4)\n"
        "layer(paddle.ones([1, 4])).sum().backward()\n"
        "paddle.optimizer.SGD(0.1, parameters=layer.parameters()).step()\n"
    )
    Path("old.py").write_text(f"import paddle\npaddle.seed(1)\n{training}")
    seed = "paddle.static.default_main_program().random_seed = 1"
    Path("new.py").write_text(f"import paddle\n{seed}\n{training}")
    pythons = "--old-python", python("3.3.1"), "--new-python", python("3.3.1")
    assert command("compare", "old.py", "new.py", *pythons)[0] == 0


def test_sequences_from_a_loader_are_compared_with_their_lengths(compare):
    result = compare("sequences 2.6.2", "sequences 2.6.2 other-lengths")
    assert (result["first_step"], ids(result["reasons"])[0]) == (2, "data")
