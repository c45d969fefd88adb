"""Whether a program may see its gradients after a step.

fluid clipped copies of them, and in a static graph added the decay in place. Today a clip by
global norm overwrites them, and Momentum adds the decay within its kernel.
"""

import ast
from itertools import islice, permutations

from ...analysis import habits, order
from ...analysis.flow import MOST
from ...analysis.optimizer_uses import clears_next
from ...analysis.signatures import keyword
from ...job import Job, rule
from ...text.source import is_none, receiver
from . import proofs

_SPARE = "spare_gradients"


@rule()
def fix(job: Job) -> None:
    if job.target.clips_in_place:
        _spare_from_direct_calls(job)
    if job.releases[0].decays_in_place and habits.DECAYS_WEIGHTS in job.module.habits:
        _report_decayed_reads(job)
        _report_second_steps(job)


def _spare_from_direct_calls(job: Job) -> None:
    for clip in job.names.calls(r"fluid\..*ClipByGlobalNorm"):
        for call in job.flow.calls_of(clip):
            name, mode = order.path(call.func), job.modes.at(call)
            if name and len(call.args) == 1 and mode in (None, *job.target.clips_in_place):
                with job.attempt(call):
                    pairs = job.edit.span(call.args[0])
                    job.edit.replace(call.args[0], f"{job.helper(_SPARE)}({name}, ", pairs, ")")
                    job.report(call, "optimizer.spared")


def _report_decayed_reads(job: Job) -> None:
    source, reads = job.source, job.source.method_calls("gradient", "_grad_ivar")
    if not job.optimizers.steps and habits.GRADIENTS_OUTLIVE_A_STEP in job.module.habits:
        for read in reads:
            job.report(read, "optimizer.decayed-gradient")
    steps = [s for s in job.optimizers.steps[:MOST] if not clears_next(job.source, s)]
    for step in (step for step in steps if not keyword(step, "grad_clip")):
        for read in reads:
            places = [read, *job.flow.callers(source.scope(read))[:MOST]]
            if any(order.precedes(source, step, place) for place in places):
                job.report(read, "optimizer.decayed-gradient")


def _report_second_steps(job: Job) -> None:
    """Steps that use the same gradients, and may have a parameter in common."""
    source = job.source
    steps = [step for step in job.optimizers.steps if job.modes.at(step) != "static"]
    calls = sorted([*steps, *source.method_calls("backward")], key=source.start)
    previous = dict(zip(calls[1:], calls, strict=False))
    for step in sorted(steps, key=source.start):
        earlier = previous.get(step)
        statement, group = source.statement(step), [receiver(step)]
        if earlier and job.optimizers.is_step(earlier) and order.precedes(source, earlier, step):
            group.append(receiver(earlier))
        is_looped = isinstance(source.parent[statement], ast.For)
        is_looped = is_looped and source.block(statement) == [statement]
        if (group[1:] or is_looped) and not _train_apart(job, group):
            job.report(step, "optimizer.decayed-twice")


def _train_apart(job: Job, optimizers: list[ast.expr]) -> bool:
    """Whether each lists the parameters of a layer that is no part of another's."""
    layers = []
    for made in (value for optimizer in optimizers for value in job.flow.values(optimizer)):
        match keyword(made, "parameter_list") if isinstance(made, ast.Call) else None:
            case ast.Call(func=ast.Attribute(value=layer, attr="parameters")):
                layers.append(f"{ast.unparse(layer)}.")
            case _:
                return False
    return not any(one.startswith(other) for one, other in permutations(layers, 2))


def may_matter(job: Job, optimizer: ast.Call) -> bool:
    mode, arguments, in_place = (
        job.modes.at(optimizer),
        job.arguments(optimizer),
        job.target.clips_in_place,
    )
    is_fused = job.names.called(optimizer) == "fluid.optimizer.Momentum" and mode != "dygraph"
    is_fused = is_fused and not is_none(arguments.get("regularization"))
    is_clipped = mode in in_place if mode else bool(in_place)
    if not is_fused and not (is_clipped and habits.CLIPS_BY_GLOBAL_NORM in job.module.habits):
        return False
    uses = (use for use in job.optimizers.uses(optimizer) if use.attr in ("minimize", "backward"))
    steps = [job.source.parent[use] for use in uses]
    if not all(_drops_result(job, step) for step in steps):
        return True
    if (listed := arguments.get("parameter_list")) and _may_repeat(job, listed):
        return True
    if not proofs.stays_here(job, optimizer):
        later = habits.GRADIENTS_OUTLIVE_A_STEP if mode != "static" else habits.READS_GRADIENTS
        return later in job.module.habits
    if mode == "dygraph" and all(clears_next(job.source, step) for step in steps):
        return False
    is_used_again = mode != "static" and len(job.optimizers.steps) > 1
    return is_used_again or habits.READS_GRADIENTS in job.module.habits


def _drops_result(job: Job, step: ast.AST) -> bool:
    """The result holds the gradients."""
    statement = job.source.parent[step]
    if not isinstance(statement, ast.Assign):
        return isinstance(statement, ast.Expr)
    names = (name for t in statement.targets for name in getattr(t, "elts", [t]))
    return all(isinstance(name, ast.Name) and not job.names.uses(name) for name in names)


def _may_repeat(job: Job, listed: ast.expr) -> bool:
    """Whether it joins the parameters of layers that may share some, which are clipped twice."""
    parts, pending = [], [listed]
    for node in islice(pending, 32):
        for value in job.flow.values(node):
            if isinstance(value, ast.BinOp):
                pending += value.left, value.right
            elif isinstance(value, ast.Call) and getattr(value.func, "id", "") == "list":
                pending += value.args
            else:
                parts.append(value)
    owners = [
        receiver(p) for p in parts if isinstance(p, ast.Call) and "." in (order.path(p.func) or "")
    ]
    if len(parts) < 2:
        return not job.plan.is_alone and not owners
    made = [value for owner in owners for value in job.flow.values(owner)]
    return len(set(made)) < len(parts) or not all(_is_built_apart(job, value) for value in made)


def _is_built_apart(job: Job, layer: ast.AST) -> bool:
    """Whether its constructor is given no other layer."""
    if not isinstance(layer, ast.Call):
        return False
    given = (
        v for a in (*layer.args, *(k.value for k in layer.keywords)) for v in job.flow.values(a)
    )
    return not any(
        job.flow.instance_of(value) or job.names.called(value).startswith("fluid.dygraph.")
        for value in given
    )
