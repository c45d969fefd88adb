"""In fluid each ``backward()`` replaced the gradients. From 2.0 it adds to them."""

import ast
from contextlib import suppress

from ..analysis import order
from ..analysis.signatures import keyword
from ..analysis.source import receiver
from ..errors import Unsure
from ..job import Job
from .clip_classes import REMOVED

_CLEARS = ("clear_gradients", "clear_grad")


def fix(job: Job) -> None:
    if not job.names.has_fluid:
        return
    source = job.source
    passes = [call for call in source.method_calls("backward") if _is_eager(job, call)]
    for call in passes:
        _drop_strategy(job, call)
    for step in (s for s in source.method_calls("minimize") if job.optimizers.is_step(s)):
        earlier = [call for call in passes if order.dominates(source, call, step)]
        if earlier and not _starts_clean(job, earlier[-1], step, passes):
            _clear_before(job, earlier[-1], step)


def _is_eager(job: Job, call: ast.Call) -> bool:
    """An optimizer's backward takes a loss; a loss's takes at most a strategy."""
    given = [*call.args, *(keyword.value for keyword in call.keywords if keyword.arg == "loss")]
    return not given or bool(_strategy(job, call))


def _strategy(job: Job, call: ast.Call) -> ast.expr | None:
    given = keyword(call, "backward_strategy", 0)
    made = job.flow.values(given) if given else []
    fits = made and all(job.names.called(v) == "fluid.dygraph.BackwardStrategy" for v in made)
    return given if fits else None


def _drop_strategy(job: Job, call: ast.Call) -> None:
    """It only fixed the order in which gradients were summed."""
    given = _strategy(job, call)
    if not isinstance(given, ast.Name):
        return
    job.edit.drop(call, given)
    uses = [*job.names.bindings(given.id, given), *job.names.uses(given)]
    for statement in (job.source.statement(use) for use in uses):
        if isinstance(statement, ast.Assign) and job.mark(REMOVED, statement):
            job.edit.remove(statement)


def _starts_clean(job: Job, backward: ast.Call, step: ast.Call, passes: list[ast.Call]) -> bool:
    """Whether the step's gradients are cleared between any other backward pass and this one."""
    source = job.source
    block = source.block(source.statement(backward))
    clears = [c for c in source.method_calls(*_CLEARS) if source.scope(c) is source.scope(step)]
    always = [c for c in clears if any(s in block for s in order.chain(source, c)[-1:])]
    owners = _owners(job, step)
    cleared = {order.path(receiver(call)) for call in always}
    rivals = [c for c in passes if c is not backward and not order.exclusive(source, c, backward)]
    if not rivals:
        lone = len({order.path(receiver(s)) for s in job.optimizers.steps}) == 1
        return _covers(cleared, owners, lone)
    last = max((source.end(c) for c in rivals if source.end(c) < source.start(backward)), default=0)
    since = {
        order.path(receiver(c)) for c in always if last < source.start(c) < source.start(backward)
    }
    return _covers(since, owners, lone=False)


def _owners(job: Job, step: ast.Call) -> list[set[str | None]]:
    """The optimizer's name, and the names of the models whose parameters it was given."""
    models: set[str | None] = set()
    for origin in job.optimizers.reach(receiver(step)).built:
        calls = (node for node in ast.walk(origin.node) if isinstance(node, ast.Call))
        listing = (call for call in calls if getattr(call.func, "attr", "") == "parameters")
        models |= {order.path(receiver(call)) for call in listing}
    return [{order.path(receiver(step))}, models]


def _covers(cleared: set[str | None], owners: list[set[str | None]], lone: bool) -> bool:
    optimizer, models = owners
    if optimizer <= cleared or (models and models <= cleared):
        return True
    # One model, which has another name here.
    return lone and bool(cleared) and len(models) < 2


def _clear_before(job: Job, backward: ast.Call, step: ast.Call) -> None:
    source, name = job.source, order.path(receiver(step))
    statement = source.statement(backward)
    made_later = any(
        order.overlap(order.writes(s), {name or ""})
        for s in order.between(source, backward, step)
        if s not in order.loops(source, step)
    )
    with suppress(Unsure):
        if name and not made_later:
            if job.mark(f"clears {name}", statement):
                job.edit.before(statement, [f"{name}.clear_grad()"])
            meant = source.block(statement) is not source.block(source.statement(step))
            return job.report(backward, f"accumulation.{'never-did' if meant else 'cleared'}")
    job.report(backward, "accumulation.by-hand")
