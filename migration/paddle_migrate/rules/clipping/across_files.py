"""``set_gradient_clip`` in one file, and the optimizer that it reached in another."""

import ast
from contextlib import suppress

from ...analysis import order
from ...analysis.network import Effect
from ...analysis.signatures import is_starred, keyword
from ...errors import Unsure
from ...job import Job, rule
from . import placement
from .set_clip_reach import steps_in


@rule()
def fix(job: Job) -> None:
    source = job.source
    if not job.releases[0].is_1x:
        return
    for function in (f for f in source.functions if f.name in job.plan.links.clipped):
        built = (c for c in job.optimizers.constructors if source.scope(c) is function)
        for constructor in built if source.parent[function] is source.tree else ():
            placement.add_parameter(job, function)
            job.edit.append(constructor, "grad_clip", "grad_clip")
            job.report(function, "set-gradient-clip.parameter")
    settings = job.names.calls(r"fluid\.clip\.set_gradient_clip")
    if len(settings) == 1 and job.plan.links.trainers:
        with suppress(Unsure), job.atomic():
            _to_trainer(job, settings[0])


def _to_trainer(job: Job, setting: ast.Call) -> None:
    """Only if the loss is complete by then, and nothing else that follows can step."""
    source, scope = job.source, job.source.scope(setting)
    arguments = job.arguments(setting)
    later = [c for c in source.within(scope, ast.Call, scope) if order.precedes(source, setting, c)]
    calls = [call for call in later if job.names.called(call) in job.plan.links.trainers]
    if len(calls) != 1 or set(arguments) != {"clip"} or steps_in(job, scope):
        return
    call, clip = calls[0], arguments["clip"]
    given = [*call.args, *(value.value for value in call.keywords)]
    passed = order.between(source, setting, call)
    is_complete = all(
        job.network.effect(job.network.feeding(value, passed)) is Effect.NONE for value in given
    )
    is_plain = isinstance(source.parent[setting], ast.Expr) and not is_starred(call)
    if not (is_complete and is_plain) or keyword(call, "grad_clip"):
        return
    if order.dominates(source, setting, call) and placement.is_same_at(job, clip, setting, call):
        job.edit.remove(source.statement(setting))
        job.edit.append(call, "grad_clip", *job.edit.copy(clip))
        job.claim(setting)
        job.report(setting, "set-gradient-clip.moved")
