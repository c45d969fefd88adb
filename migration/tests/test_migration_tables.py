"""Each row of the mapping tables, as the real releases ran its examples."""

import ast
import re
from collections import Counter
from contextlib import suppress
from itertools import product

import pytest

from paddle_conform import oracles
from paddle_migrate import migrate
from paddle_migrate.analysis.spellings import canonical
from paddle_migrate.catalog import message
from paddle_migrate.errors import Unsure
from paddle_migrate.job import Job
from paddle_migrate.mapping import loader, vocabulary
from paddle_migrate.mapping.conditions import Site, names_in
from paddle_migrate.module import Module
from paddle_migrate.project.plan import Plan
from paddle_migrate.releases import SOURCES, TARGETS
from paddle_migrate.text.source import Source
from proof import routes
from proof import rows as proof

pytestmark = pytest.mark.usefixtures("_without_repeats")
CASES = [case for table in loader.tables() for case in proof.cases(table)]
ROWS = [(table, row) for table in loader.tables() for row in table.rows]
each_case = pytest.mark.parametrize("case", CASES, ids=lambda c: f"{c.subject}/{c.name}")
each_table = pytest.mark.parametrize("table", loader.tables(), ids=lambda table: table.subject)
each_row = pytest.mark.parametrize(
    "row", [row for _, row in ROWS], ids=[f"{table.subject}/{row.name}" for table, row in ROWS]
)


@each_case
def test_values_shapes_and_gradients_hold(case):
    assert list(proof.disagreements(case)) == []
    after = proof.migrated(case, "3.3").text
    assert not re.search(r"(?<!framework\.io\.)\bfluid\.\w|import .*fluid", after)
    assert migrate(after, "1.8", "3.3").text == after


@each_row
def test_every_form_has_an_example(row):
    used = set()
    for case in (case for case in CASES if case.row is row):
        sources = ["1.8", *["1.7"] * any("source." in form.when for form in row.forms)]
        for source, target in product(sources, proof.TARGETS):
            if row.advice and proof.TARGETS[target] in row.not_run:
                continue
            job = Job(Module(Source(case.before), Plan((SOURCES[source],)), TARGETS[target]))
            for node, found in (job.names.row_of(node) for node, _ in job.names.references):
                call = job.source.parent[node]
                if found is row and isinstance(call, ast.Call) and call.func is node:
                    with suppress(Unsure):  # A layer's base then serves.
                        used.add(Site(job, call, row).form())
                elif found is row:
                    used.update(f for f in row.forms if f.new in proof.migrated(case, target).text)
    forms = [form for form in row.forms if row.is_fluid and not form.is_for_2x]
    assert [form.new for form in forms if form not in used] == []


def test_a_row_says_that_names_or_keys_change_only_if_they_do():
    for row in (row for _, row in ROWS if row.changes):
        changed = proof.changed_parts([case for case in CASES if case.row is row])
        assert set(row.changes) <= changed, row.name


def cannot_fail(example):
    """Whether a constant decides a branch, or the example only asks what must be so."""
    nodes = list(ast.walk(ast.parse(example)))
    tests = [node.test for node in nodes if isinstance(node, ast.If | ast.IfExp)]
    tests += [node.values[0] for node in nodes if isinstance(node, ast.BoolOp)]
    is_idle = re.search(r"\bcallable\(fluid|\) in \(True, False\)$", example)
    return bool(is_idle) or any(isinstance(test, ast.Constant) for test in tests)


def test_every_example_can_fail():
    assert [case.name for case in CASES if cannot_fail(case.text)] == []
    idle = "False and f()", "f() if False else x", "callable(fluid.f)", "f() in (True, False)"
    assert all(map(cannot_fail, idle))


@each_row
def test_a_row_is_well_formed(row):
    assert [canonical(name) for name in (row.name, *row.also)] == [row.name, *row.also]
    assert {*row.always, *row.ignore} <= {*row.defaults, *row.on_2x.defaults}
    assert all(message(f.message).kind != "manual" for f in (*row.forms, *row.reviews) if f.note)
    assert row.advice is None or message(f"mapping.{row.advice}").kind == "manual"


@pytest.mark.parametrize(
    "condition",
    ["stair_case", "target.has_zero_dims", "target == '3.3'", "graph == 'eager'", "given('axes')"],
)
def test_a_misspelt_name_in_a_condition_is_an_error(condition):
    with pytest.raises(ValueError, match="the row fluid"):
        vocabulary.check("fluid.f", ast.parse(condition, mode="eval").body, ["staircase", "axis"])


def test_no_name_is_in_two_tables():
    names = Counter(name for _, row in ROWS for name in (row.name, *row.also))
    names.update(name for table in loader.tables() for name in table.notes)
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (["float32", [2], [1, 2]], ["float32", [2], [1, 2.001]]),
        (["float32", [2], [1, 2]], ["float32", [2, 1], [1, 2]]),
        (["float32", [2], [1, 2]], ["float64", [2], [1, 2]]),
        (["float32", [1], [1]], ["float32", [], [1]]),
        (["float32", [1], [1], "x"], ["float32", [1], [1], "y"]),
        ("weight [3, 2]", "_weight [3, 2]"),
    ],
)
def test_a_changed_value_shape_or_type_is_a_difference(old, new):
    case = next(case for case in CASES if case.row.name == "fluid.layers.relu")
    assert proof.differ(old, new, case, "3.3.1")
    assert not proof.differ(old, old, case, "3.3.1")


@pytest.mark.parametrize("mode", proof.MODES)
def test_the_recordings_are_what_3_3_does_now(mode):
    if not oracles.launcher("3.3.1").exists():
        pytest.skip("Paddle 3.3.1 is not installed")
    runs = [run for case in CASES for run in proof.runs(case, "3.3.1") if run.mode == mode]
    runs = [run for run in runs if "random" not in run.case.tags]
    for run, outcome in zip(runs, proof.execute(runs), strict=True):
        assert outcome["status"] == "values", run.case.name
        assert not list(proof.differences(run.outcome, outcome, run.case, "3.3.1")), run.case.name


def test_every_base_has_an_example_that_derives_from_it():
    derived = "".join(
        proof.migrated(case, "3.3").text for case in CASES if re.search(r"\bclass ", case.text)
    )
    bases = [row.base for _, row in ROWS if row.base]
    assert bases
    assert [base for base in bases if f"({base}):" not in derived] == []


def trials_of(table, row):
    return [t for t in routes.recorded_trials(table) if t.old.case.row.name == row.name]


@each_table
def test_every_route_gives_the_old_numbers_or_a_finding(table):
    assert list(routes.faults(table)) == []


@each_table
def test_each_example_of_2x_runs_there(table):
    outcomes, ran = routes.recorded(table), {}
    for trial in routes.recorded_trials(table):
        if isinstance(case := trial.old.case, routes.Case):
            ran[case.name] = ran.get(case.name) or "values" in outcomes(trial.old)
    assert [name for name in ran if not ran[name]] == []


@each_table
def test_a_row_of_paddle_keeps_what_would_change_without_it(table):
    outcomes = routes.recorded(table)
    for row in (row for row in table.rows if row.forms and not row.is_fluid):
        kept = (t for t in trials_of(table, row) if routes.verdict(t, outcomes)[0] == "agrees")
        plain = (trial._replace(new=routes.unmigrated(trial)) for trial in kept)
        assert any(routes.verdict(trial, outcomes)[0] != "agrees" for trial in plain), row.name


@each_table
def test_a_review_has_an_example_that_differs(table):
    outcomes = routes.recorded(table)
    for row, review in [(one, review) for one in table.rows for review in one.reviews]:
        found = (trial for trial in trials_of(table, row) if review.message in trial.reports)
        assert "reported" in (routes.verdict(trial, outcomes)[0] for trial in found), row.name
        assert message(review.message).kind == "review"


@each_table
def test_every_form_for_2x_has_an_example_that_agrees(table):
    outcomes = routes.recorded(table)
    for row in table.rows:
        forms = [form for form in row.forms if form.is_for_2x or not row.is_fluid]
        trials = trials_of(table, row) if forms else []
        code = "".join(t.new.code for t in trials if routes.verdict(t, outcomes)[0] == "agrees")
        for form in forms:
            words = {*names_in(form.template)} - {*row.on_2x.defaults, "fluid"}
            assert code, row.name
            assert all(word in code for word in words), form.new
