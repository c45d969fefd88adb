"""Code that last ran on 2.x: its release, its silent changes, and migrations in two hops."""

import json
from itertools import pairwise

import pytest

from paddle_conform.model import Kind
from paddle_conform.releases import VERSIONS
from paddle_conform.reports.changes import changes
from paddle_conform.targets.recorded import recorded_verdicts
from paddle_migrate import CannotHandle, migrate
from paddle_migrate.cli import main
from paddle_migrate.releases import RELEASES, SOURCES, TARGETS
from proof import differences

ANSWERS = [d for subject in differences.subjects() for d in subject.differences if d.changes]
STAMP = "# paddle-migrate: written for Paddle "
ADAM = """\
import paddle.fluid as fluid

with fluid.dygraph.guard():
    model = fluid.dygraph.Linear(2, 1)
    optimizer = fluid.optimizer.Adam(parameter_list=model.parameters())
"""
STEP = """\
import paddle

model = paddle.nn.Linear(2, 1)
clip = paddle.nn.ClipGradByGlobalNorm(1.0)
optimizer = paddle.optimizer.SGD(0.1, parameters=model.parameters(), grad_clip=clip)
schedule = paddle.optimizer.lr.StepDecay(0.1, 2)
for epoch in range(2):
    for x in paddle.io.DataLoader(range(4)):
        model(x).mean().backward()
        optimizer.step()
        optimizer.clear_grad()
    schedule.step()
"""
TRUNCATED = "import paddle.fluid as fluid\n\nstart = fluid.initializer.TruncatedNormal(scale=0.1)\n"


def keys(code, *releases):
    return [finding.key for finding in migrate(code, *releases).findings]


def test_the_tool_knows_the_releases_that_the_suite_records():
    assert {release.version for release in RELEASES.values() if not release.is_1x} == {
        version for version in VERSIONS if version >= "2"
    }


def test_every_silent_change_that_the_suite_records_since_2_0_is_kept_or_reported():
    """test_migration_differences.py holds each answer to its recorded runs."""
    later = [version for version in VERSIONS if version >= "2"]
    recorded = {
        f"{change.before.clause.id}@{new[:3]}"
        for old, new in pairwise(later)
        for change in changes(recorded_verdicts(old), recorded_verdicts(new))
        if change.kind is Kind.SILENT
    }
    assert recorded == {name for answer in ANSWERS for name in answer.changes}


@pytest.mark.parametrize("answer", ANSWERS, ids=lambda answer: answer.name)
def test_an_answer_serves_every_source_and_target_that_its_change_lies_between(answer):
    arrival = answer.changes[0].partition("@")[2]
    sources = [name for name in SOURCES if answer.release[:3] <= name < arrival]
    assert sources
    for source in sources:
        for target in (name for name in TARGETS if name >= arrival):
            findings = migrate(answer.before, source, target).findings
            assert answer.rule in [finding.rule for finding in findings], (source, target)


def test_fluid_that_also_fits_2_x_is_read_as_1_x_with_a_question():
    assert "source-release.read-as-1x" in keys(ADAM)
    assert migrate(ADAM).text == migrate(ADAM, "1.8").text
    assert "source-release.read-as-1x" not in keys(ADAM, "1.8") + keys(ADAM, "2.4")


@pytest.mark.parametrize(
    ("line", "release"),
    [
        ("import paddle\npaddle.to_tensor([1.0])", "2.4"),
        ("fluid.dygraph_grad_clip.GradClipByNorm(1.0)", "1.7"),
        ("fluid.Executor(fluid.CPUPlace())", "1.8"),
    ],
)
def test_a_sign_of_its_release_settles_the_question(line, release):
    found = keys(f"{ADAM}{line}\n")
    assert "source-release.read-as-1x" not in found
    assert ("adam-epsilon.kept" in found) == (release < "2")


@pytest.mark.parametrize(
    "guarded",
    ["try:\n    paddle.seed(1)\nexcept Exception:\n    pass", "if xpu:\n    paddle.seed(1)"],
)
def test_a_name_of_2_x_that_may_not_run_is_no_sign(guarded):
    assert "source-release.read-as-1x" in keys(f"{ADAM}import paddle\n{guarded}\n")


@pytest.mark.parametrize(
    ("code", "rewritten"),
    [
        ("print(paddle.mean(x).numpy()[0])", ".numpy().item()"),
        ("paddle.enable_static()\npaddle.static.nn.conv2d(x, 1, 1)", "use_old_ir()"),
    ],
)
def test_code_that_cannot_run_on_the_target_is_migrated_without_from(code, rewritten):
    assert rewritten in migrate(f"import paddle\n\nx = paddle.ones([2])\n{code}\n").text


def test_code_that_fits_the_target_is_left_alone_and_asked_about_where_it_matters():
    assert migrate(STEP) == type(migrate(STEP))(STEP, ())
    code = f"{STEP}paddle.nn.initializer.TruncatedNormal(std=0.02)\n"
    assert migrate(code).text == code
    assert keys(code) == ["source-release.read-as-current"]


@pytest.mark.parametrize(
    "line",
    [
        "print(loss_of(x).numpy()[0])",
        "paddle.concat([model(x).sum(), model(x).max()])",
        "model(x) * (model(x) > 0)",
        "paddle.nn.CrossEntropyLoss(ignore_index=-1)",
    ],
)
def test_a_habit_of_2_x_draws_one_question(line):
    assert keys(f"{STEP}{line}\n{line}\n") == ["source-release.read-as-current"]


@pytest.mark.parametrize(
    ("change", "is_spared"),
    [
        (("", ""), False),
        (("        optimizer.clear_grad()\n", "    optimizer.clear_grad()\n"), True),
        (("        optimizer.clear_grad()\n", ""), True),
        (("schedule.step()", "print(model.weight.grad)"), True),
        (("model.parameters()", "model.parameters() + [model.bias]"), True),
    ],
)
def test_the_global_norm_stays_plain_unless_its_gradients_are_met_again(change, is_spared):
    assert ("SparingGlobalNorm(1.0)" in migrate(STEP.replace(*change), "2.6").text) == is_spared


@pytest.mark.parametrize(
    "code",
    [
        "features = [paddle.ones([2, 2])]\nprint(paddle.nn.Linear(2, 1)(features[0]))",
        "print(paddle.ones([2, 3]).sum(axis=1).unsqueeze(0))",
        "import numpy as np\nprint(np.stack([np.ones(2).mean()]))",
        "paddle.nn.BatchNorm2D(2, weight_attr=paddle.ParamAttr(name='scale'))",
        "paddle.nn.BatchNorm(2, act='relu')",
        "paddle.complex(paddle.ones([2]), paddle.ones([2]))",
    ],
)
def test_a_lookalike_from_2_4_is_left_alone(code):
    migration = migrate(f"import paddle\n{code}\n", "2.4")
    assert (migration.text, migration.findings) == (f"import paddle\n{code}\n", ())


def test_a_stop_on_the_way_is_stamped_only_if_more_remains_to_do():
    assert migrate(TRUNCATED, "1.8", "2.6").text.endswith(f"\n\n{STAMP}2.6\n")
    assert STAMP not in migrate(TRUNCATED, "1.8").text
    assert (
        STAMP not in migrate("import paddle.fluid as fluid\nfluid.CPUPlace()\n", "1.8", "2.6").text
    )


@pytest.mark.parametrize("said", [None, "1.8", "2.0", "2.6"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_the_stamp_tells_the_next_hop_where_to_start(said, newline):
    stop = migrate(TRUNCATED.replace("\n", newline), "1.8", "2.6").text
    assert migrate(stop, said, "2.6").text == stop
    end = migrate(stop, said).text
    assert end.endswith(f"{newline}{STAMP}3.3{newline}")
    assert end.count(STAMP) == 1
    assert end.replace("3.3", "2.6") != stop
    assert migrate(end, said).text == end


def test_no_code_is_migrated_backwards(tmp_path, capsys):
    with pytest.raises(ValueError, match=r"from 2\.4 back to 2\.0"):
        migrate(STEP, "2.4", "2.0")
    with pytest.raises(CannotHandle, match=r"needs Paddle 3\.3"):
        migrate(f"{STEP}{STAMP}3.3\n", None, "2.6")
    assert keys("import paddle\n\npaddle.base.core\n", None, "2.0") == []
    assert main(["fix", str(tmp_path), "--from", "2.4", "--to", "2.0", "--language", "en"]) == 2
    assert "from 2.4 back to 2.0" in capsys.readouterr().err


def test_a_file_that_the_first_hop_left_alone_follows_its_project(tmp_path, capsys):
    (tmp_path / "net.py").write_text(TRUNCATED)
    (tmp_path / "main.py").write_text("import net\n\nprint(net.start)\n")
    main(["fix", str(tmp_path), "--from", "1.8", "--to", "2.0", "--write"])
    assert STAMP not in (tmp_path / "main.py").read_text()
    capsys.readouterr()
    assert main(["fix", str(tmp_path), "--format", "json"]) == 1
    files = json.loads(capsys.readouterr().out)["files"]
    assert f"+{STAMP}3.3" in next(f["diff"] for f in files if f["path"].endswith("net.py"))


def test_a_file_that_only_the_second_hop_changes_is_stamped_by_the_first(tmp_path):
    (tmp_path / "net.py").write_text(
        "import paddle.fluid as fluid\n\n"
        "def scores():\n    return fluid.layers.ones([2], 'float32')\n"
    )
    (tmp_path / "main.py").write_text("import net\n\nprint(net.scores()[0].unsqueeze(0))\n")
    main(["fix", str(tmp_path), "--from", "1.8", "--to", "2.0", "--write"])
    main(["fix", str(tmp_path), "--write"])
    assert "with_dimension(net.scores()[0])" in (tmp_path / "main.py").read_text()


def test_dead_code_of_another_2_x_does_not_make_a_project_1_x(tmp_path, capsys):
    (tmp_path / "old.py").write_text(
        "import paddle\n\npaddle.to_tensor(1)\npaddle.compat.to_text\n"
    )
    (tmp_path / "new.py").write_text("import paddle\n\npaddle.base.core\n")
    (tmp_path / "main.py").write_text(f"import new, old\n{ADAM}")
    main(["fix", str(tmp_path), "--format", "json"])
    files = json.loads(capsys.readouterr().out)["files"]
    found = {finding["rule"] for file in files for finding in file["findings"]}
    assert found >= {"optimizer", "source-release"}
    assert "adam-epsilon" not in found


def test_the_summary_says_when_code_was_taken_as_current(tmp_path, capsys):
    (tmp_path / "train.py").write_text(STEP)
    assert main(["fix", str(tmp_path), "--language", "en"]) == 0
    assert "add --from" in capsys.readouterr().out
    main(["fix", str(tmp_path), "--from", "2.6", "--language", "en"])
    assert "add --from" not in capsys.readouterr().out
