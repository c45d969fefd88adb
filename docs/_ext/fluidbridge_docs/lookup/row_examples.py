"""The examples of a mapping row: the code before and after, and what each release computed."""

import ast
import difflib
import re
import textwrap
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from paddle_conform.errors import CannotRun
from paddle_conform.model import Json, Text
from paddle_conform.recording.files import Recording, path_of
from paddle_migrate import Finding, Migration, helpers
from paddle_migrate.mapping.loader import Form, Row, Table
from paddle_migrate.releases import RELEASES
from proof import routes, rows, without_stamp

from ..directive import filled
from . import scripts
from .listings import AFTER, BEFORE, Listing, for_releases

_TARGET = rows.LATEST[:3]
_DIFF = Text("− for Paddle {}, + for Paddle {}", "− 为 Paddle {} 的写法，+ 为 Paddle {} 的写法")
_RESULT = Text("Result on Paddle {}, on a CPU", "Paddle {} 在 CPU 上的结果")
_UNCHANGED = Text(
    "Result of the old code on Paddle {}, on a CPU", "代码不作改动，Paddle {} 在 CPU 上的结果"
)
# The page says in its own words what these would.
_ROUTINE = ("mapping.rewritten", "mapping.kept", "enable-static.added", "static-ir.old")


class RowExample(NamedTuple):
    diff: Listing
    inputs: str
    tools: list[str]
    """The functions that it calls only to make test data."""
    results: list[Listing]
    scripts: list[Listing]
    findings: list[Finding]
    """What the tool says about this very example."""
    successors: list[str]
    """What stands in the place of the old name."""
    is_static: bool
    needs_old_ir: bool
    loses_dimension: bool


def _shown(value: Any, is_random: bool) -> str:
    if not isinstance(value, list):
        return repr(value)
    dtype, shape, flat = value[:3]
    numbers = np.array(flat, "float64")
    if is_random:
        return f"{dtype} {shape}: mean {numbers[0]:.2g}, std {numbers[1]:.2g}"
    array = numbers.astype("bool" if dtype == "bool" else "float64").reshape(shape)
    formatter: Any = {"float_kind": "{:.5g}".format}
    text = np.array2string(array, separator=", ", threshold=48, formatter=formatter)
    return f"{dtype} {shape}: {' '.join(text.split())}"


def _result(outcome: Json, case: rows.Case) -> str:
    if "values" not in outcome:
        return f"{outcome.get('type', 'crashed')}: {outcome.get('message', '')}".rstrip(": ")
    lines = [_shown(value, "random" in case.tags) for value in outcome["values"]["results"]]
    # Between releases of 2.x, often nothing else has changed.
    gradients = [] if case.row.is_fluid else outcome["values"]["gradients"]
    return "\n".join([*lines, *(f"grad({g[3]}) {_shown(g, False)}" for g in gradients)])


def _results(case: rows.Case, outcomes: dict[str, Json]) -> list[Listing]:
    releases: dict[str, list[str]] = {}
    for release, outcome in outcomes.items():
        releases.setdefault(_result(outcome, case), []).append(release)
    return [Listing(for_releases(_RESULT, listed), text) for text, listed in releases.items()]


def _shapes(outcome: Json) -> list[Any]:
    return [v[1] for v in outcome.get("values", {}).get("results", ()) if isinstance(v, list)]


def _head(form: Form) -> str:
    """The function that a form calls, or all of it if it is another expression."""
    called = getattr(form.template, "func", form.template)
    return ast.unparse(called) if re.fullmatch(r"[\w.]+", ast.unparse(called)) else form.new


def _successors(row: Row, code: str, findings: list[Finding]) -> list[str]:
    heads = [_head(form) for form in row.forms]
    if len(heads) == 1 and not any("new" in finding.fields for finding in findings):
        return heads
    heads += [
        row.base or "",
        *(f.fields["new"] for f in findings if f.rule == "optimizer" and "new" in f.fields),
    ]
    used = (h for h in heads if h and re.search(rf"(?<![\w.]){re.escape(h)}(?!\w)", code))
    return list(dict.fromkeys(used))


def _diff(old: str, new: str) -> str:
    before, after = ([line for line in code.splitlines() if line] for code in (old, new))
    lines = list(difflib.unified_diff(before, after, n=len(old), lineterm=""))[3:]
    return "\n".join(f"{line[0]} {line[1:]}" for line in lines) or textwrap.indent(old, "  ")


def _example(
    case: rows.Case, migration: Migration, source: str, outcomes: dict[str, Json]
) -> RowExample:
    row, is_static = case.row, "dygraph" not in case.modes
    old = scripts.parts(case.before, case.text)
    new = scripts.parts(without_stamp(migration.text), case.text)
    needs_old_ir = is_static and (row.old_ir or "use_old_ir" in new.helpers or source > "2")
    if needs_old_ir and "use_old_ir" not in new.helpers:
        new.imports.append("import os")
        new.helpers.update({h.name: h.code for h in helpers.with_needs(["use_old_ir"], {})})
        new.set_up.insert(0, "use_old_ir()")
    arrays = scripts.inputs(case.text)
    whole = [
        Listing(
            filled(caption, release), scripts.script(code, arrays, release, is_static), "script"
        )
        for caption, code, release in ((BEFORE, old, source), (AFTER, new, rows.LATEST))
    ]
    findings = [
        finding
        for finding in {(f.key, f.text()): f for f in migration.findings}.values()
        if finding.key not in _ROUTINE
        and finding.fields.get("api", row.name) in (row.name, *row.also)
    ]
    shapes = zip(*map(_shapes, outcomes.values()), strict=False)
    return RowExample(
        Listing(filled(_DIFF, source, rows.LATEST), _diff(old.brief, new.brief), "diff"),
        "\n".join(f"{name}: {a.dtype} {scripts.literal(a)}" for name, a in arrays.items()),
        scripts.tools(case.text),
        _results(case, outcomes),
        whole if outcomes else [],
        findings,
        _successors(row, new.brief, findings),
        is_static,
        needs_old_ir,
        ([1], []) in shapes,
    )


def _of_fluid(case: rows.Case) -> RowExample:
    row, mode = case.row, case.modes[0]
    is_run = rows.LATEST not in row.not_run
    source = rows.EARLIER if rows.SOURCE in row.not_run and is_run else rows.SOURCE
    migration = rows.migrated(case, _TARGET, source)
    is_new_ir = mode == "static" and not row.old_ir and "use_old_ir" not in migration.text
    old = rows.Run(case, source, mode, source)
    new = rows.Run(case, rows.LATEST, rows.NEW_IR if is_new_ir else mode, source)
    outcomes = {run.release: run.outcome for run in (old, new) if is_run}
    return _example(case, migration, source, outcomes)


@cache
def _routes(release: str) -> dict[str, Json]:
    return Recording.read(path_of(release, folder=routes.FOLDER)).entries


def _recorded(case: rows.Case, code: str, release: str) -> Json:
    key = routes.Run(case, code, release, case.modes[0]).key
    outcomes = _routes(release)[case.subject]["outcome"]["values"]
    if key not in outcomes:
        raise CannotRun(f"{case.name} has no recording on {release}; run `make record`")
    return dict(outcomes[key])


def _of_2x(case: rows.Case) -> Iterator[RowExample]:
    """From the first release that can run it."""
    for route in (route for route in routes.OF_2X if route[-1] == _TARGET):
        source = RELEASES[route[0]].version
        if "values" in (old := _recorded(case, case.before, source)):
            migration = routes.migrated(case, route)
            new = _recorded(case, without_stamp(migration.text), rows.LATEST)
            example = _example(case, migration, source, {source: old, rows.LATEST: new})
            if without_stamp(migration.text) != case.before:
                plain = _result(_recorded(case, case.before, rows.LATEST), case)
                example.results.append(Listing(filled(_UNCHANGED, rows.LATEST), plain))
            yield example
            return


def of_row(table: Table, row: Row) -> list[RowExample]:
    """The first example, and each later one that has a new successor or a new message."""
    has_variety = len(row.forms) > 1 or row.reviews
    cases = routes.cases_of_row(table, row)[: None if has_variety else 1]
    found: list[RowExample] = []
    seen: set[str] = set()
    for example in (e for c in cases for e in ([_of_fluid(c)] if row.is_fluid else _of_2x(c))):
        traits = {*example.successors, *(finding.key for finding in example.findings)}
        if not found or traits - seen:
            found.append(example)
            seen |= traits
    return found
