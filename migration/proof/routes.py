"""The rows' examples on other routes than 1.8 to a target: from 2.x, and in two hops.

Usage: python -m proof.routes 2.2 3.1, or 1.8 2.6 3.2. That runs a route live, and records nothing.

A recording holds, for each table, the outcomes that differ from 1.8.5's. Code that is the same as
when it comes from 1.8 is not run again.
"""

import argparse
import json
import re
import sys
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from paddle_conform import model
from paddle_conform.model import Json
from paddle_conform.recording import script_runs
from paddle_migrate import Migration, migrate
from paddle_migrate.mapping.loader import Row, Table, tables
from paddle_migrate.releases import RELEASES

from . import PROOF, RECORDINGS, TARGETS, rows, without_stamp

Route = tuple[str, ...]
"""The source, and the target of each hop."""
OF_ALL: tuple[Route, ...] = (("2.4", "3.3"), ("1.8", "2.0", "3.3"), ("1.8", "2.6", "3.3"))
OF_2X: tuple[Route, ...] = (*((old, "3.3") for old in ("2.0", "2.2", "2.3", "2.6")), ("2.0", "2.6"))
"""For the rows that say what they did on 2.x."""
FOLDER = RECORDINGS / "routes"
# Their examples crash 2.4 itself.
_NOT_ON_2X = ("profiling",)


class Case(rows.Case):
    """One of a row's ``examples_2x``."""

    __slots__ = ()

    @property
    def name(self) -> str:
        return f"{super().name}-2x"

    @property
    def before(self) -> str:
        head, _, code = super().before.partition("\n")
        return "\n".join(["import paddle", *[head] * ("fluid." in code), code])


class Run(NamedTuple):
    case: rows.Case
    code: str
    release: str
    mode: str

    @property
    def request(self) -> Json:
        is_old_ir = self.mode == "static" and RELEASES[self.release[:3]].has_new_ir
        setup = rows.old_ir_setup() if is_old_ir else ""
        return {"code": self.code, "setup": setup, "random": "random" in self.case.tags}

    @property
    def key(self) -> str:
        return model.digest(self.mode + self.code)

    @property
    def of_fluid(self) -> Json | None:
        mode = self.mode.replace(rows.NEW_IR, "static")
        return None if isinstance(self.case, Case) else _recorded(self.case, rows.SOURCE, mode)

    @property
    def known(self) -> Json | None:
        """Its outcome, if the rows' own recordings have it."""
        if self.release == rows.SOURCE:
            return self.of_fluid
        target = self.release[:3]
        if isinstance(self.case, Case) or target not in TARGETS or self.code == self.case.before:
            return None
        is_same = _code(rows.migrated(self.case, target).text) == self.code
        return _recorded(self.case, self.release, self.mode) if is_same else None


class Trial(NamedTuple):
    route: Route
    old: Run
    new: Run
    reports: frozenset[str]
    """The findings that ask for a look, and that the route from 1.8 does not have."""


Outcomes = Callable[[Run], Json]


_code = cache(without_stamp)


@cache
def _recorded(case: rows.Case, release: str, mode: str) -> Json:
    return rows.Run(case, release, mode).outcome


@cache
def _cases_2x(table: Table) -> list[Case]:
    later = (replace(row, examples=row.examples_2x) for row in table.rows)
    return [Case(table.subject, row, n) for row in later for n in range(len(row.examples))]


def cases_of_row(table: Table, row: Row) -> list[rows.Case]:
    listed = rows.cases(table) if row.is_fluid else _cases_2x(table)
    return [case for case in listed if case.row.name == row.name]


def cases(table: Table, route: Route, are_all: bool = True) -> list[rows.Case]:
    versions = {rows.SOURCE, rows.LATEST, *(RELEASES[name].version for name in route[1:])}
    found = [case for case in rows.cases(table) if versions.isdisjoint(case.row.not_run)]
    source = RELEASES[route[0]]
    if source.is_1x:
        return found
    if table.subject in _NOT_ON_2X:
        return []
    found = [case for case in found if are_all or _knows_2x(case)]
    return [c for c in (*found, *_cases_2x(table)) if source.has_fluid or not c.row.is_fluid]


def _knows_2x(case: rows.Case) -> bool:
    conditions = (form.when for form in (*case.row.forms, *case.row.reviews))
    return any(re.search(r"is_1x|gains", when) for when in conditions)


@cache
def _hop(text: str, source: str | None, target: str) -> Migration:
    return migrate(text, source, target)


def migrated(case: rows.Case, route: Route) -> Migration:
    source, target, *later = route
    is_usual = source == rows.SOURCE[:3]
    result = rows.migrated(case, target) if is_usual else _hop(case.before, source, target)
    for target in later:
        following = _hop(result.text, None, target)
        result = Migration(following.text, result.findings + following.findings)
    return result


def _doubts(result: Migration) -> frozenset[str]:
    return frozenset(finding.key for finding in result.findings if finding.kind != "rewritten")


def trials(table: Table, route: Route, are_all: bool = True) -> Iterator[Trial]:
    source, target = RELEASES[route[0]], RELEASES[route[-1]]
    for case in cases(table, route, are_all):
        result = migrated(case, route)
        usual = frozenset() if isinstance(case, Case) else _doubts(rows.migrated(case, "3.3"))
        code, modes = _code(result.text), list(case.modes)
        may_be_new = source.is_1x and len(route) == 2 and target.has_new_ir
        if may_be_new and "static" in modes and not (case.row.old_ir or "use_old_ir" in code):
            modes.append(rows.NEW_IR)
        for mode in modes:
            old = Run(case, case.before, source.version, mode.replace(rows.NEW_IR, "static"))
            yield Trial(route, old, Run(case, code, target.version, mode), _doubts(result) - usual)


@cache
def recorded_trials(table: Table) -> list[Trial]:
    routes = [(route, route in OF_ALL) for route in (*OF_ALL, *OF_2X)]
    return [trial for route, are_all in routes for trial in trials(table, route, are_all)]


def unmigrated(trial: Trial) -> Run:
    """It shows that a row of ``paddle`` is needed."""
    return trial.new._replace(code=trial.old.code)


def _to_run(listed: Iterable[Trial]) -> dict[str, dict[str, Run]]:
    """By release and key."""
    found: dict[str, dict[str, Run]] = defaultdict(dict)
    for trial in listed:
        plain = [unmigrated(trial)] * (not trial.old.case.row.is_fluid)
        for run in (run for run in (trial.old, trial.new, *plain) if run.known is None):
            found[run.release][run.key] = run
    return found


def _execute(runs: Iterable[Run]) -> dict[str, Json]:
    """By key, those outcomes of one release that differ from 1.8.5's."""
    by_mode = defaultdict(list)
    found: dict[str, Json] = {}
    for run in runs:
        by_mode[run.mode].append(run)
    for mode, batch in by_mode.items():
        answers = rows.answers([run.request for run in batch], batch[0].release, mode)
        for run, outcome in zip(batch, answers, strict=True):
            if run.of_fluid is None or difference(run.of_fluid, outcome, run):
                found[run.key] = outcome
            if run.code == run.case.before:  # Why it cannot run there is of no interest.
                outcome.pop("message", None)
    return dict(sorted(found.items()))


def difference(old: Json, new: Json, run: Run) -> str | None:
    if "values" not in old or "values" not in new:
        return f"{new.get('type', 'a crash')}: {new.get('message', '')}"
    release = rows.LATEST if RELEASES[run.release[:3]].has_zero_dim else run.release
    return next((text for _, text in rows.differences(old, new, run.case, release)), None)


def _lookup(by_release: dict[str, dict[str, Json]]) -> Outcomes:
    return lambda run: run.known or by_release[run.release].get(run.key) or run.of_fluid or {}


def _request(runs: dict[str, Run]) -> str:
    """It covers the examples too, as it leaves out what agrees with them on 1.8.5."""
    before = [[run.case.text, run.case.tags] for run in runs.values()]
    return model.digest(json.dumps([[*runs], before, rows.old_ir_setup(), rows.runner_digest()]))


@cache
def recorded(table: Table) -> Outcomes:
    requests = {r: _request(runs) for r, runs in _to_run(recorded_trials(table)).items()}
    entries = {r: script_runs.recorded(FOLDER, r, table.subject, requests[r]) for r in requests}
    return _lookup({release: entry["values"] for release, entry in entries.items()})


def record(afresh: bool) -> list[str]:
    wanted = {table.subject: _to_run(recorded_trials(table)) for table in tables()}
    for release in sorted({release for runs in wanted.values() for release in runs}):
        runs = {subject: found[release] for subject, found in wanted.items() if release in found}

        def execute(subjects: list[str], runs: dict[str, dict[str, Run]] = runs) -> list[Json]:
            return [{"status": "values", "values": _execute(runs[s].values())} for s in subjects]

        requests = {subject: _request(listed) for subject, listed in runs.items()}
        script_runs.record(FOLDER, release, requests, execute, afresh)
    return [fault for table in tables() for fault in faults(table)]


def verdict(trial: Trial, outcomes: Outcomes) -> tuple[str, str]:
    """One of "absent", "agrees", "reported" and "differs", and the difference."""
    old = outcomes(trial.old)
    if "values" not in old:
        return "absent", ""
    found = difference(old, outcomes(trial.new), trial.new)
    return ("agrees", "") if not found else ("reported" if trial.reports else "differs", found)


@cache
def _excused() -> dict[str, list[str]]:
    """For each example, the routes on which it is known to differ without a finding."""
    found: dict[str, list[str]] = defaultdict(list)
    for cause in tomllib.loads((PROOF / "causes" / "routes.toml").read_text("utf-8")).values():
        for name in cause["examples"]:
            found[name] += cause["routes"]
    return found


def faults(table: Table) -> Iterator[str]:
    outcomes, differing = recorded(table), {}
    for trial in recorded_trials(table):
        kind, text = verdict(trial, outcomes)
        if kind == "differs":
            differing[trial.old.case.name, " ".join(trial.route)] = f"{trial.new.mode}: {text}"
    names = {trial.old.case.name for trial in recorded_trials(table)}
    excused = {(name, route) for name in names for route in _excused().get(name, ())}
    for name, route in sorted(differing.keys() ^ excused):
        yield f"{name}, {route}: {differing.get((name, route), 'it no longer differs')[:400]}"


def _live(route: Route, subjects: Sequence[str]) -> int:
    chosen = [table for table in tables() if not subjects or table.subject in subjects]
    listed = [trial for table in chosen for trial in trials(table, route)]
    outcomes = _lookup({r: _execute(runs.values()) for r, runs in _to_run(listed).items()})
    counts = dict.fromkeys(("agrees", "reported", "differs", "absent"), 0)
    for trial in listed:
        kind, text = verdict(trial, outcomes)
        counts[kind] += 1
        if kind in ("differs", "reported"):
            shown = ", ".join(sorted(trial.reports)) or text[:400]
            print(f"{kind}: {trial.old.case.name}, {trial.new.mode}: {shown}")
    print(", ".join(f"{kind}: {count}" for kind, count in counts.items()))
    return int(counts["differs"] > 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m proof.routes", description=__doc__)
    parser.add_argument("source", choices=[name for name in RELEASES if name >= rows.SOURCE[:3]])
    parser.add_argument("targets", nargs="+", choices=list(RELEASES), metavar="TARGET")
    parser.add_argument("--table", action="append", default=[], help="only this table")
    arguments = parser.parse_args()
    sys.exit(_live((arguments.source, *arguments.targets), arguments.table))
