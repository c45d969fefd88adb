"""Up to 2.6 an operator cast its right operand to the type of the left. 3.0 refuses the pair."""

import ast
from collections.abc import Iterator

from ...analysis.kinds import ARRAY, FETCHED, INTEGERS, TENSORS, bases
from ...job import Job
from . import integers, zero_dim


def may_matter(job: Job) -> bool:
    """A project's entry scripts answer for all its files. A lone file shows its own operands."""
    if job.flow.calls_named("use_old_operands"):
        return False
    if not job.plan.is_alone:
        is_reached = bool(job.plan.programs.modes)
        if job.plan.programs.starts or is_reached:
            uses_paddle = job.names.references or job.plan.programs.loading
            return job.plan.programs.starts and bool(uses_paddle)
    types = job.module.types
    # What keeps shape [1] may reach code of Paddle's that calls float() on it.
    is_kept = any(note.key == "zero-dim.kept" for note in zero_dim.fix(job.module).notes)
    if is_kept or job.names.calls(r"paddle\.optimizer\.lr\.ReduceOnPlateau"):
        return True
    return integers.mixes_types(job) or any(
        types.may_be(left, INTEGERS if operator in (ast.Div, ast.FloorDiv) else frozenset())
        or (types.may_be(left) and types.may_be(right, frozenset({ARRAY, FETCHED})))
        for _, left, operator, right in integers.operations(job)
    )


def surely_mixed(job: Job) -> Iterator[ast.AST]:
    """The operations on a float and on an integer or a boolean, which only 2.x allowed."""
    for node, left, _, right in integers.operations(job):
        sides = [bases(job.module.types.of(side)) & TENSORS for side in (left, right)]
        if {"float32"} in sides and any(s and s <= {"bool", "int32", "int64"} for s in sides):
            yield node


def set_up(job: Job, place: ast.stmt) -> str:
    source = job.releases[-1]
    truncating = ["/"] * (not source.divides_integers_exactly) + ["//"] * (
        not source.floors_quotients
    )
    options = ["promote_floats=True"] * source.promotes_floats
    options += [f'truncate="{" ".join(truncating)}"'] * bool(truncating)
    job.report(place, "integers.operands")
    return f"{job.helper('use_old_operands')}({', '.join(options)})"
