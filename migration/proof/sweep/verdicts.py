"""Whether a migrated call does what fluid's did, and if not, whether the user was told why."""

import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import numpy as np

from paddle_conform.model import Json
from paddle_migrate import Migration, migrate

from .. import TARGETS, rows
from .outcomes import Question

Ask = Callable[[Sequence[Question]], list[Json]]
Kind = Literal[
    "refused", "same", "same shapes", "manual", "reported", "fluid's bug", "open", "fault"
]
KINDS: tuple[Kind, ...] = get_args(Kind)
"""A call counts as the last of these that any of its runs was."""
_ENOUGH_DRAWS = 10_000
_NUMBERS = ("results", "gradients")


class Cause(NamedTuple):
    """An entry of causes.toml."""

    parts: list[str]
    finding: str | None = None
    bug: str | None = None
    open: str | None = None
    rows: str = ".*"
    calls: str = ""
    mode: str | None = None
    shows: str = ""


class Verdict(NamedTuple):
    case: rows.Case
    kind: Kind
    where: str = ""
    detail: str = ""


class _Trial(NamedTuple):
    case: rows.Case
    migration: Migration
    old: Question
    new: Question


@cache
def causes() -> list[Cause]:
    listed = tomllib.loads(Path(__file__).with_name("causes.toml").read_text("utf-8"))
    return [Cause(**entry) for entry in listed.values()]


def before(case: rows.Case, source: str = rows.SOURCE) -> list[Question]:
    return [Question(source, mode, case.before, "random" in case.tags) for mode in case.modes]


def accepted_by(source: str, ask: Ask) -> Callable[[Sequence[rows.Case]], list[bool]]:
    def accepts(cases: Sequence[rows.Case]) -> list[bool]:
        asked = [question for case in cases for question in before(case, source)]
        ran = {q for q, outcome in zip(asked, ask(asked), strict=True) if "values" in outcome}
        return [bool(ran.intersection(before(case, source))) for case in cases]

    return accepts


def _without_numbers(outcome: Json) -> Json:
    parts = {**outcome["values"], "gradients": []}
    parts["results"] = [[*r[:2], [0, 0]] if isinstance(r, list) else r for r in parts["results"]]
    return {"values": parts}


def _without_noise(outcome: Json) -> Json:
    """A gradient that should be 0 may be a rounding error on one side."""
    gradients = [g for g in outcome["values"]["gradients"] if not np.allclose(g[2], 0, atol=1e-6)]
    return {"values": {**outcome["values"], "gradients": gradients}}


def _differences(trial: _Trial, old: Json, new: Json) -> dict[str, str]:
    if new.get("status", "values") != "values":
        return {"crash": f"{new.get('type', '')}: {new.get('message') or new.get('reason')}"}
    old, new = _without_noise(old), _without_noise(new)
    found = dict(rows.differences(old, new, trial.case, trial.new.release))
    numbers = (item[2] for p in _NUMBERS for item in old["values"][p] if isinstance(item, list))
    # Nothing trained on after an infinity or a NaN, so where they spread does not matter.
    if "results" in found or not all(np.isfinite(listed).all() for listed in numbers):
        found.pop("gradients", None)
    return found


def _is_unsteady(trial: _Trial, old: Json, agains: Sequence[Json]) -> bool:
    """Whether fluid's own numbers are too much a matter of chance to be compared."""
    sizes = [np.prod(item[1]) for item in old["values"]["results"] if isinstance(item, list)]
    is_small = trial.old.random and min(sizes, default=0) < _ENOUGH_DRAWS
    return bool(is_small or any(_differences(trial, old, again) for again in agains))


def _explained(trial: _Trial, part: str, detail: str) -> Kind:
    keys = {finding.key for finding in trial.migration.findings if finding.kind == "review"}
    for cause in causes():
        if (
            part in cause.parts
            and (cause.bug or cause.open or cause.finding in keys)
            and cause.mode in (None, trial.old.mode)
            and re.fullmatch(cause.rows, trial.case.row.name.removeprefix("fluid."))
            and re.search(cause.calls, trial.case.text, re.DOTALL)
            and re.search(cause.shows, detail)
        ):
            return "fluid's bug" if cause.bug else "open" if cause.open else "reported"
    return "fault"


def _trials(case: rows.Case, target: str, olds: dict[Question, Json]) -> Iterator[_Trial]:
    source = next(iter(olds)).release.rpartition(".")[0]
    migration, release = migrate(case.before, source, target), TARGETS[target]
    has_new_ir = release == rows.LATEST and not case.row.old_ir
    has_new_ir = has_new_ir and "use_old_ir" not in migration.text
    for old, outcome in olds.items():
        new = old._replace(release=release, code=migration.text)
        new = new._replace(forward_only="forward_only" in outcome)
        for mode in (old.mode, *[rows.NEW_IR] * (has_new_ir and old.mode == "static")):
            yield _Trial(case, migration, old, new._replace(mode=mode))


def judge(
    cases: Sequence[rows.Case], ask: Ask, targets: Sequence[str], source: str = rows.SOURCE
) -> Iterator[Verdict]:
    """One verdict for each run, or one for a call that is not run on a target."""
    asked = [question for case in cases for question in before(case, source)]
    outcomes = dict(zip(asked, ask(asked), strict=True))
    trials: list[_Trial] = []
    for case in cases:
        olds = {q: outcomes[q] for q in before(case, source) if "values" in outcomes[q]}
        if not olds:
            yield Verdict(case, "refused")
        for target in (t for t in targets if olds and TARGETS[t] not in case.row.not_run):
            listed = list(_trials(case, target, olds))
            left = [f.text() for f in listed[0].migration.findings if f.kind == "manual"]
            yield from (Verdict(case, "manual", target, text) for text in left[:1])
            trials += [] if left else listed
    differing = []
    for trial, new in zip(trials, ask([trial.new for trial in trials]), strict=True):
        if _differences(trial, outcomes[trial.old], new):
            differing.append((trial, new))
        else:
            yield Verdict(trial.case, "same")
    agains = [ask([trial.old._replace(attempt=n) for trial, _ in differing]) for n in (1, 2, 3)]
    # Two samples of one distribution sometimes differ, so random calls get three more draws.
    redrawn = [
        ask([trial.new._replace(attempt=n * trial.old.random) for trial, _ in differing])
        for n in (1, 2, 3)
    ]
    repeats = zip(zip(*agains, strict=True), zip(*redrawn, strict=True), strict=True)
    for (trial, new), (again, others) in zip(differing, repeats, strict=True):
        old = outcomes[trial.old]
        draws = (pair for pair in zip(again, others, strict=True) if "values" in pair[0])
        if trial.old.random and not all(_differences(trial, *pair) for pair in draws):
            yield Verdict(trial.case, "same")
            continue
        if "values" in new and _is_unsteady(trial, old, again):
            old, new = _without_numbers(old), _without_numbers(new)
        found, where = _differences(trial, old, new), f"{trial.new.release} {trial.new.mode}"
        if not found:
            yield Verdict(trial.case, "same shapes", where)
        for part, detail in found.items():
            yield Verdict(trial.case, _explained(trial, part, detail), where, detail)
