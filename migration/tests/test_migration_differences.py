"""Each known difference is harmless, kept or reported, as the real releases ran its example."""

import pytest

from paddle_migrate import migrate
from paddle_migrate.catalog import LANGUAGES, rules
from proof import differences

pytestmark = pytest.mark.usefixtures("_without_repeats")
ALL = [difference for subject in differences.subjects() for difference in subject.differences]
each = pytest.mark.parametrize("difference", ALL, ids=lambda d: f"{d.subject}/{d.name}")


@each
def test_the_runs_bear_the_entry_out(difference):
    assert list(differences.faults(difference)) == []


@each
def test_an_entry_is_well_formed(difference):
    assert difference.rule in rules()
    assert tuple(difference.was) == tuple(difference.now) == LANGUAGES
    assert bool(difference.plain) == (difference.handling == "kept")
    assert {"2.6", "3.3"} & set(difference.targets)


@each
def test_a_second_run_changes_nothing(difference):
    target = difference.targets[-1]
    once = difference.migrated(target).text
    assert migrate(once, difference.release[:3], target).text == once


def test_names_are_unique():
    assert len({difference.name for difference in ALL}) == len(ALL)


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("[1.  2.5]", "[1.0 2.50001]", True),
        ("1 2.5", "1 2.51", False),
        ("int64 3", "float32 3", False),
        ("True", "False", False),
        ("[1]", "1", False),
    ],
)
def test_outputs_are_the_same_up_to_rounding(old, new, same):
    assert differences.same_output(old, new) == same
