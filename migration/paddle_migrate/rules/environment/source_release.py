"""Asks for ``--from`` where the code does not show its release, and the answer changes training."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from ... import helpers
from ...analysis.signatures import keyword
from ...job import Job, rule
from ...module import Module
from ...releases import SOURCES
from ...text.source import is_literal
from ..gradients import accumulation
from ..modes import train_eval
from ..optimizers import optimizer_classes
from ..scalars import integers, operands, zero_dim

_READING = accumulation.fix, train_eval.fix, optimizer_classes.fix, integers.fix
# Each keeps, or warns of, something that 1.x did and 2.0 does not.
_OF_1X = (
    *("adam-epsilon.kept", "accumulation.cleared", "accumulation.never-did", "train-eval.kept"),
    *("train-eval.no-training", "integers.kept"),
)


@rule()
def fix(job: Job) -> None:
    if job.is_1x and not job.module.possible[-1].is_1x:
        notes = (note for other in _READING for note in other(job.module).notes)
        if places := [note.node for note in notes if note.key in _OF_1X]:
            job.report(min(places, key=job.source.start), "source-release.read-as-1x")
    elif job.is_2x and not job.plan.given and not job.module.signs.stamp:
        # Only other files show that it is not 1.x, and they may be a later addition.
        adams = job.names.calls(r"fluid\.optimizer\.Adam")
        for call in adams[:1] if job.module.signs.releases[0].is_1x else ():
            job.report(call, "source-release.read-as-2x")
    elif job.module.is_taken_as_current:
        for node in (*_changed_since_2(job), *_first_of_tensors(job)):
            job.report(node, "source-release.read-as-current", target=job.target.name)


def _first_of_tensors(job: Job) -> list[ast.AST]:
    """One place that would fail or change if the file were for 2.x. Our own output has none."""
    earlier = tuple(one for one in job.releases if one.name in SOURCES and one < job.target)
    if not earlier or helpers.COMPAT in job.source.code or job.module.defines_helpers:
        return []
    old = Job(Module(job.source, replace(job.plan, releases=earlier), job.target))
    places = [*zero_dim.shown_needs(old), *operands.surely_mixed(old), *_ignoring_labels(old)]
    return sorted(places, key=job.source.start)[:1]


def _ignoring_labels(job: Job) -> Iterator[ast.AST]:
    for call in job.names.calls(r"paddle\.nn\.(CrossEntropyLoss|functional\.cross_entropy)"):
        is_negative = isinstance(keyword(call, "ignore_index"), ast.UnaryOp)
        if is_negative and not keyword(call, "reduction"):
            yield call


def _changed_since_2(job: Job) -> Iterator[ast.AST]:
    calls = job.names.calls
    if job.gains("truncates_at_given_bounds"):
        for call in calls(r"paddle\.nn\.initializer\.(\w+\.)?TruncatedNormal"):
            spread = keyword(call, "std", 1)
            if spread and not is_literal(spread, 1) and not keyword(call, "a", 2):
                yield call
    if job.gains("adadelta_uses_rate"):
        yield from calls(r"paddle\.optimizer\.Adadelta")
    if job.gains("honours_is_test"):
        flags = (keyword(call, "is_test", 2) for call in calls(r"paddle\.nn\.BatchNorm"))
        yield from (flag for flag in flags if flag and not is_literal(flag, False))
