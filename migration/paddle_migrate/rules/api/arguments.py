"""Calls that the target would read in another way than the file's release did."""

import ast

from ...api import index, signature
from ...errors import Unsure
from ...job import Job, rule
from ...releases import SOURCES, Releases
from ..batch_norm import norm_layers
from ..names import calls, methods
from ..optimizers import constructors
from . import callees, changes, fates, gone_names
from .callees import Callee
from .changes import Change


@rule(calls.fix, methods.fix, norm_layers.fix, constructors.fix)
def fix(job: Job) -> None:
    if not job.is_2x and not job.module.is_taken_as_current:
        return
    for callee in (*callees.functions(job), *callees.bases(job), *callees.methods(job)):
        if job.is_claimed(callee.call) or job.is_discarded(callee.call):
            continue
        with job.attempt(callee.call):
            if not job.is_2x:
                _ask(job, callee)
            elif callee.is_bound and fates.is_gone(job, callee.path):
                gone_names.report_gone(job, callee.call, callee.path)
            else:
                _check(job, callee)


def _readings(job: Job, callee: Callee, sources: Releases) -> set[tuple[Change, ...]]:
    """A release that would have refused the call is not the one that ran it."""
    call, name = callee.call, callee.new.rpartition(".")[2]
    new = signature.of(index.find(callee.new, job.target), callee.is_bound)
    olds = {signature.of(index.find(callee.path, one), callee.is_bound) for one in sources}
    fitting = [old for old in olds if old and old.takes(*signature.spelled_out(call))]
    return {changes.needed(name, call, old, new) for old in fitting} if new else set()


def _check(job: Job, callee: Callee) -> None:
    first, *others = _readings(job, callee, job.releases) or [()]
    if others:
        job.report(callee.call, "changed-api.unclear", name=callee.path, releases=job.module.listed)
    else:
        _apply(job, callee, first)


def _ask(job: Job, callee: Callee) -> None:
    """The file may be for the target already. If it is for any 2.x, this call changes silently."""
    sources = tuple(one for one in job.releases if one.name in SOURCES and one < job.target)
    readings = _readings(job, callee, sources)
    if readings and all(any(c.what in ("default", "named") for c in one) for one in readings):
        job.report(callee.call, "source-release.read-as-current", target=job.target.name)


def _apply(job: Job, callee: Callee, needed: tuple[Change, ...]) -> None:
    call, named = callee.call, []
    if needed and any(isinstance(outer, ast.JoinedStr) for outer in job.source.ancestors(call)):
        raise Unsure("mapping.f-string")
    # Naming some arguments would leave one that has no keyword behind them.
    is_blocked = any(change.what in ("no-argument", "replaced", "hidden") for change in needed)
    for what, parameter, detail, value in needed:
        if _is_handled(job, call, parameter, value) or (is_blocked and value):
            continue
        if what == "named" and value:
            job.edit.name_argument(call, value, parameter)
            named.append(parameter)
            continue
        if what == "dropped" and value:
            job.edit.drop(call, value)
        elif what == "default":
            job.edit.append(call, parameter, detail.replace("'", '"'))
        job.report(call, f"changed-api.{what}", name=callee.path, parameter=parameter, other=detail)
    if named:
        job.report(call, "changed-api.named", name=callee.path, parameter="`, `".join(named))


def _is_handled(job: Job, call: ast.Call, parameter: str, value: ast.expr | None) -> bool:
    """Whether another rule drops it, adds it or reports it."""
    notes = methods.fix(job.module).notes
    return (
        bool(value and job.edit.is_dropped(call, value))
        or job.edit.others_append(call, parameter)
        or any(n.fields.get("name") == parameter and job.source.inside(n.node, call) for n in notes)
    )
