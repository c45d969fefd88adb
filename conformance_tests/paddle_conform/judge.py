"""Holds outcomes to expectations. All tolerances are here."""

import math
import reprlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from .model import (
    PYTORCH,
    Case,
    Clause,
    Crashes,
    Expectation,
    Identity,
    Json,
    Note,
    Raises,
    Returns,
    Target,
)


@dataclass(frozen=True)
class Tolerance:
    relative: float
    absolute: float = 0.0


# Half precision may be off by one unit in the last place.
_CLIPPING = {"float64": 1e-12, "float16": 1e-3, "bfloat16": 8e-3}


def tolerance_for(request: Json) -> Tolerance:
    """Clipping has no absolute tolerance, or an epsilon added to a small norm would pass."""
    if request["kind"] == "ranks" or (request["kind"] == "batch_norm" and request["batches"]):
        return Tolerance(2e-5, 1e-5)
    if request["kind"] == "step":
        return Tolerance(2e-5)  # Adam's bias correction loses a digit in float32.
    grads = request.get("grads") or [None]
    dtypes = {g.get("dtype") if isinstance(g, dict) else None for g in grads}
    return Tolerance(max(_CLIPPING.get(str(dtype), 2e-6) for dtype in dtypes))


def fuzz_tolerance(request: Json) -> Tolerance:
    """Wider: both sides round, and a random channel's variance may be near zero."""
    return Tolerance(1e-3, 1e-3) if request["kind"] == "batch_norm" else Tolerance(1e-5, 1e-37)


def close(expected: Any, actual: Any, tolerance: Tolerance) -> bool:
    """Equal in structure and shape, with numbers within tolerance. NaN equals NaN."""
    return first_difference(expected, actual, tolerance) is None


def first_difference(expected: Any, actual: Any, tolerance: Tolerance) -> str | None:
    """Where they are not close, and how, as in "y[0][1] is 2.0, not 3.0"."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, part in expected.items():
            if key not in actual:
                return f"{key} is missing"
            if found := first_difference(part, actual[key], tolerance):
                return f"{key}{found}"
        return None
    if isinstance(expected, list) and isinstance(actual, list):
        if len(expected) != len(actual):
            return f" has length {len(actual)}, not {len(expected)}"
        for index, pair in enumerate(zip(expected, actual, strict=True)):
            if found := first_difference(*pair, tolerance):
                return f"[{index}]{found}"
        return None
    if type(expected) in (int, float) and type(actual) in (int, float):
        same = (math.isnan(expected) and math.isnan(actual)) or math.isclose(
            expected, actual, rel_tol=tolerance.relative, abs_tol=tolerance.absolute
        )
    else:
        same = type(expected) is type(actual) and expected == actual
    return None if same else f" is {reprlib.repr(actual)}, not {reprlib.repr(expected)}"


def meets(outcome: Json, expect: Expectation, request: Json) -> bool:
    if isinstance(expect, Crashes):
        # No port has to die where Paddle does: an adapter may refuse instead.
        may_raise = expect.or_raises or outcome.get("stage") == "any"
        allowed = {"crashed": True, "raised": may_raise, "values": expect.or_garbage}
        return allowed.get(outcome["status"], False)
    if isinstance(expect, Raises):
        # An adapter's error has the stage "any". Its type and wording are the adapter's business.
        return outcome["status"] == "raised" and (
            outcome["stage"] == "any"
            or (
                expect.stage in (None, outcome["stage"])
                and expect.type in (None, outcome["type"])
                and expect.saying in outcome["message"]
            )
        )
    return outcome["status"] == "values" and close(
        expect.values, outcome["values"], tolerance_for(request)
    )


class Status(Enum):
    FAILED = "failed"
    DIFFERS = "differs"
    CONFORMS = "conforms"
    NOT_RUN = "not run"
    NOT_ASKED = "not asked"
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

    @property
    def ran(self) -> bool:
        return self.outcome["status"] in ("values", "raised", "crashed")


def judge(clause: Clause, case: Case, target: Identity, outcome: Json) -> Verdict:
    verdict = _judge(clause, case, target, outcome)
    if verdict.status is Status.FAILED and target.or_else:
        other = _judge(clause, case, replace(target, held_to=target.or_else), outcome)
        return verdict if other.status is Status.FAILED else other
    return verdict


def _judge(clause: Clause, case: Case, target: Identity, outcome: Json) -> Verdict:
    note, expected = clause.note_on(case, target.held_to)
    imitates = target.exact and target.held_to != target.name

    def verdict(status: Status, problem: str = "") -> Verdict:
        explains = note if status is Status.DIFFERS else None
        return Verdict(clause, case, target.name, outcome, status, expected, explains, problem)

    if outcome["status"] in ("fault", "stale"):
        return verdict(Status.FAILED, outcome["reason"])
    if outcome["status"] == "not asked":
        return verdict(Status.NOT_ASKED)
    if outcome["status"] == "absent":
        if target.held_to in case.present and not imitates:
            return verdict(Status.FAILED, f"the API is missing: {outcome['reason']}")
        return verdict(Status.ABSENT)
    if target.exact and not imitates and target.held_to not in (*case.present, PYTORCH):
        return verdict(Status.FAILED, f"the API was expected to be absent from {target.name}")
    if outcome["status"] == "not run":
        return verdict(Status.NOT_RUN)
    # Garbage may be right by chance, which makes no note obsolete.
    by_note = imitates or (isinstance(expected, Crashes) and expected.or_garbage)
    if by_note and note is not None and meets(outcome, expected, case.request):
        return verdict(Status.DIFFERS)
    if meets(outcome, case.expect, case.request):
        if note is None or not target.exact:
            return verdict(Status.CONFORMS)
        if not imitates:
            return verdict(Status.FAILED, f"it conforms, so this note is obsolete: {note.text.en}")
    if note is None:
        was_run = case.request["kind"] != "ranks" and not case.request.get("needs_gpu_kernel")
        who = f"{target.held_to} does" if imitates and was_run else "the clause says"
        return verdict(Status.FAILED, f"it does not do what {who}")
    if meets(outcome, expected, case.request):
        return verdict(Status.DIFFERS)
    if imitates:
        return verdict(Status.FAILED, f"it does not do what {target.held_to} does: {note.text.en}")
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


def alike(first: Verdict, second: Verdict) -> bool:
    """On the values that either is held to. Errors are alike if they come at the same stage."""
    one, other = first.outcome, second.outcome
    if Status.FAILED not in (first.status, second.status):
        if first.note and first.note is second.note and first.expected == second.expected:
            return True
        # What undefined behaviour did on one run says nothing.
        if any(isinstance(v.expected, Crashes) and v.note for v in (first, second)):
            return first.expected == second.expected
    if one == other:
        return True
    if one["status"] != "values" or other["status"] != "values":
        stages = {one.get("stage"), other.get("stage")}
        return one["status"] == other["status"] and (len(stages) == 1 or "any" in stages)
    held_to = (first.expected, second.expected, first.case.expect)
    keys = {key for expect in held_to if isinstance(expect, Returns) for key in expect.values}
    tolerance = tolerance_for(first.case.request)
    return all(
        close(one["values"].get(key), other["values"].get(key), tolerance)
        for key in keys or one["values"]
    )
