"""Generated programs keep their numbers, and the verdict on them can fail."""

import pytest

from paddle_conform import oracles
from proof.generated import quick
from proof.generated.habits import BASE, habits
from proof.generated.migrated import Migrated
from proof.generated.program import Line, write
from proof.generated.recipe import Recipe, draw
from proof.generated.runs import Outcome
from proof.generated.tally import Tally
from proof.generated.verdict import Judge, Kind, Verdict

live = pytest.mark.skipif(not oracles.launcher("3.3.1").exists(), reason="3.3.1 is not installed")


@live
@pytest.mark.parametrize("seed", quick.SEEDS)
def test_a_program_does_not_differ_in_silence(seed):
    verdict = Judge(quick.replay).verdict(draw(seed), quick.TARGET)
    assert verdict.kind in (Kind.SAME, Kind.REPORTED), verdict.detail


@live
def test_a_migration_that_loses_the_update_differs_in_silence():
    def careless(files, release, target):
        new = Judge().fix(files, release, target).files
        return Migrated({n: code.replace(b".backward()", b"") for n, code in new.items()}, [])

    verdict = Judge(quick.replay, careless).verdict(draw(quick.SEEDS[0]), quick.TARGET)
    assert verdict.kind == Kind.SILENT


def recipe_of(*names):
    return Recipe(0, "dygraph", "1.8.5", frozenset(names))


def line_of(files, text):
    lines = files["main.py"].decode().splitlines()
    return next((Line("main.py", n) for n, line in enumerate(lines, 1) if text in line), None)


def pretended(changed, reported):
    """A judge for which the lines that hold some texts change the numbers, or get a finding."""

    def run(files, release):
        return Outcome([1.0 + (release == "3.3.1" and any(line_of(files, t) for t in changed))])

    def fix(files, release, target):
        return Migrated(files, [(at, "a.finding") for t in reported if (at := line_of(files, t))])

    return Judge(run, fix)


@pytest.mark.parametrize(
    ("changed", "reported", "kind"),
    [
        ([], ["detach"], Kind.SAME),
        (["detach"], ["detach"], Kind.REPORTED),
        (["detach"], [], Kind.SILENT),
        (["detach"], ["minimize"], Kind.SILENT),
        (["detach"], ["L1Decay", "eval()"], Kind.SILENT),
        (["detach", "eval()"], ["detach"], Kind.SILENT),
        (["detach", "eval()"], ["detach", "eval()"], Kind.REPORTED),
    ],
)
def test_only_a_finding_on_each_cause_excuses_a_difference(changed, reported, kind):
    recipe = recipe_of("snapshot.anchor", "evaluate.train_forgotten", "regularizer.l1")
    assert pretended(changed, reported).verdict(recipe, "3.3").kind == kind


def test_a_failure_shrinks_to_its_cause_and_what_that_needs():
    cause = ("read_rate.by_step", "schedule.decay")
    recipe = recipe_of(*cause, "clear.never", "layout.trainer")
    assert pretended(["_learning_rate"], []).shrunk(recipe, "3.3") == recipe_of(*cause)


@pytest.mark.parametrize(
    ("new", "agrees"),
    [([1.00001, 0], True), ([1.001, 0], False), ([1, float("nan")], False), ([1], False)],
)
def test_numbers_agree_up_to_rounding(new, agrees):
    assert Outcome(new).agrees_with(Outcome([1, 0])) == agrees


def test_a_program_counts_by_its_worst_target():
    tally = Tally()
    tally.add(recipe_of(), [Verdict(Kind.SILENT), Verdict(Kind.SAME)])
    assert tally.kinds == {Kind.SILENT: 1}


def test_the_programs_are_a_fair_mix():
    recipes = [draw(seed) for seed in range(200)]
    assert 120 < sum(recipe.mode == "dygraph" for recipe in recipes) < 150
    assert 35 < sum(recipe.is_ordinary for recipe in recipes) < 65


@pytest.mark.parametrize("mode", ["dygraph", "static"])
def test_a_risky_habit_has_a_responsible_line(mode):
    for habit in habits(mode).values():
        if not habit.ordinary and habit.family not in (BASE, "layout"):
            needed = (
                next(h for h in habits(mode).values() if h.is_among([n])) for n in habit.needs
            )
            names = frozenset({habit.name, *(other.name for other in needed)})
            program = write(Recipe(0, mode, habit.release or "1.8.5", names))
            assert habit.name in set().union(*program.responsible.values())
