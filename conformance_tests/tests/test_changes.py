"""What ``diff`` and the release picker list."""

import itertools
import shlex

import pytest

from paddle_conform.cli import main
from paddle_conform.reports import titles
from paddle_conform.reports.changes import changes
from paddle_conform.targets.recorded import RECORDED, recorded_verdicts


@pytest.fixture
def cli(capsys):
    def run(line, status):
        assert main(shlex.split(line)) == status
        return capsys.readouterr().out

    return run


def sections(printed):
    parts = (part.partition("\n") for part in f"\n{printed}".split("\n== ")[1:])
    return {heading.split()[0].rstrip(":"): body for heading, _, body in parts}


def test_diff_puts_silent_changes_first(cli):
    found = sections(cli("diff 1.7.2 2.0.0", 0))
    assert next(iter(found)) == "Silent"
    for clause in ("batch-norm.evaluation", "static.set-some", "batch-norm.use-global-stats"):
        assert f"{clause}: " in found["Silent"]
    assert "static.minimize: " in found["Upstream"]
    assert "signature.clips: " in found["Changes"]
    # Both have the fault, so nothing changes.
    assert "norm.zero-gradient" not in "".join(found.values())


def test_diff_in_chinese_and_of_a_release_with_itself(cli):
    assert "一个 NaN 会使所有梯度都变成 NaN" in cli("diff 2.6 3.3 --language zh", 0)
    assert cli("diff 2.0.0 2.0.0", 0) == "No case differs.\n"


@pytest.mark.parametrize(
    ("releases", "line"),
    [
        (
            "1.7 3.3",
            "in dygraph mode: formerly ignored, now applied (changed in 2.0)",
        ),
        ("2.0 3.3", "A zero gradient clipped by norm: formerly NaN, now zero (changed in 2.1)"),
        ("3.3 2.0", "A zero gradient clipped by norm: formerly zero, now NaN (changed in 2.1)"),
        ("1.8 3.3", "with global-norm clipping: formerly unclipped, now clipped (changed in 3.0)"),
        ("1.8 2.0", "gradient set to 0, now every gradient set to NaN (changed in 2.0)"),
        (
            "2.4 2.5",
            "in the old `BatchNorm`, a `TypeError` in `BatchNorm1D/2D/3D`",
        ),
        ("3.3 pytorch", "mode, `use_global_stats` or hook: formerly lost, now kept"),
    ],
)
def test_a_title_says_what_changed_and_when(cli, releases, line):
    assert f"{line}\n" in cli(f"diff {releases}", 0)


def test_a_fault_that_stays_is_no_change_even_if_another_class_lacks_it(cli):
    assert "with no `param_attr`" not in cli("diff 2.4 2.5", 0)
    assert "with no `param_attr`: formerly an error" in cli("diff 2.5 2.6", 0)


def test_every_recorded_change_has_a_title_of_its_own():
    for first, second in itertools.permutations(RECORDED, 2):
        for change in changes(recorded_verdicts(first), recorded_verdicts(second)):
            assert change.title != change.before.clause.title
            assert "“" not in change.title.en, change.before.id
            if second != "PyTorch" != first and change.before.id == change.after.id:
                assert titles.date(change.before, change.after).en, change.before.id
