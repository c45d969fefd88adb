"""Holds outcomes to expectations. All tolerances are here."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Any

from .model import PYTORCH, Case, Clause, Crashes, Expectation, Identity, Json, Note, Raises, Target


@dataclass(frozen=True)
class Tolerance:
    relative: float
    absolute: float = 0.0


def tolerance_for(request: Json) -> Tolerance:
    """Clipping has no absolute tolerance, or an epsilon added to a small norm would pass."""
    if request["kind"] == "batch_norm" and request["batches"]:
        return Tolerance(2e-5, 1e-5)
    if request["kind"] == "step":
        return Tolerance(2e-5)  # Adam's bias correction loses a digit in float32.
    grads = request.get("grads") or [None]
    if all(isinstance(g, dict) and g.get("dtype") == "float64" for g in grads):
        return Tolerance(1e-12)
    return Tolerance(2e-6)


def fuzz_tolerance(request: Json) -> Tolerance:
    """Wider: both sides round, and a random channel's variance may be near zero."""
    return Tolerance(1e-3, 1e-3) if request["kind"] == "batch_norm" else Tolerance(1e-5, 1e-37)


def close(expected: Any, actual: Any, tolerance: Tolerance) -> bool:
    """Equal in structure and shape, with numbers within tolerance. NaN equals NaN."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        return all(
            key in actual and close(v, actual[key], tolerance) for key, v in expected.items()
        )
    if isinstance(expected, list) and isinstance(actual, list):
        return len(expected) == len(actual) and all(
            close(e, a, tolerance) for e, a in zip(expected, actual, strict=True)
        )
    if type(expected) in (int, float) and type(actual) in (int, float):
        return (math.isnan(expected) and math.isnan(actual)) or math.isclose(
            expected, actual, rel_tol=tolerance.relative, abs_tol=tolerance.absolute
        )
    return type(expected) is type(actual) and bool(expected == actual)


def meets(outcome: Json, expect: Expectation, request: Json) -> bool:
    if isinstance(expect, Crashes):
        return outcome["status"] in ("crashed", "raised" if expect.or_raises else None)
    if isinstance(expect, Raises):
        return (
            outcome["status"] == "raised"
            and (outcome["stage"] == "any" or expect.stage in (None, outcome["stage"]))
            and expect.type in (None, outcome["type"])
            and expect.saying in outcome["message"]
        )
    return outcome["status"] == "values" and close(
        expect.values, outcome["values"], tolerance_for(request)
    )


class Status(Enum):
    """The worst first."""

    FAILED = "failed"
    DIFFERS = "differs"
    CONFORMS = "conforms"
    NOT_RUN = "not run"
    ABSENT = "absent"


@dataclass(frozen=True)
class Verdict:
    clause: Clause
    case: Case
    target: str
    outcome: Json
    status: Status
    expected: Expectation
    """The case's own expectation, or the one that a note puts in its place."""
    note: Note | None = None
    problem: str = ""

    @property
    def id(self) -> str:
        return self.clause.case_id(self.case)


def judge(clause: Clause, case: Case, target: Identity, outcome: Json) -> Verdict:
    note, expected = None, case.expect
    for candidate in clause.notes:
        if target.held_to in candidate.releases and (pattern := candidate.pattern_for(case)):
            note, expected = candidate, candidate.instead[pattern]
            break

    def verdict(status: Status, problem: str = "") -> Verdict:
        explains = note if status is Status.DIFFERS else None
        return Verdict(clause, case, target.name, outcome, status, expected, explains, problem)

    if outcome["status"] in ("fault", "stale"):
        return verdict(Status.FAILED, outcome["reason"])
    if outcome["status"] == "absent":
        if target.held_to in case.present:
            return verdict(Status.FAILED, f"the API is missing: {outcome['reason']}")
        return verdict(Status.ABSENT)
    if target.exact and target.held_to not in (*case.present, PYTORCH):
        return verdict(Status.FAILED, f"the API was expected to be absent from {target.name}")
    if outcome["status"] == "not run":
        return verdict(Status.NOT_RUN)
    if meets(outcome, case.expect, case.request):
        if note is None or not target.exact:
            return verdict(Status.CONFORMS)
        return verdict(Status.FAILED, f"it conforms, so this note is obsolete: {note.text.en}")
    if note is None:
        return verdict(Status.FAILED, "it does not do what the clause says")
    if meets(outcome, expected, case.request):
        return verdict(Status.DIFFERS)
    return verdict(Status.FAILED, f"it differs, but not as this note says: {note.text.en}")


def judge_all(clauses: Iterable[Clause], target: Target) -> list[Verdict]:
    return [
        judge(clause, case, target.identity, target.outcome(case))
        for clause in clauses
        for case in clause.cases
    ]


def reproduces(recorded: Verdict, fresh: Json) -> bool:
    """Whether a fresh outcome is the recorded one. The wording of an error may vary."""
    old, request = recorded.outcome, recorded.case.request
    if isinstance(recorded.expected, Crashes) and recorded.status is Status.DIFFERS:
        return meets(fresh, recorded.expected, request)
    if any(old.get(key) != fresh.get(key) for key in ("status", "stage", "type")):
        return False
    return close(old.get("values"), fresh.get("values"), tolerance_for(request))


def overall(verdicts: Iterable[Verdict]) -> Status:
    found = {verdict.status for verdict in verdicts}
    return next((status for status in Status if status in found), Status.ABSENT)
