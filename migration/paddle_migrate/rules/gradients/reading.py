"""fluid kept the gradient of every tensor. From 2.6 only that of a leaf is kept, and it adds up."""

import ast
from contextlib import suppress

from ...analysis import order
from ...errors import Unsure
from ...job import Job, rule
from ...text.source import receiver
from ...training import sites


@rule()
def fix(job: Job) -> None:
    reads = [call for call in job.source.method_calls("gradient", "_grad_ivar") if not call.args]
    if not reads or not job.is_old or job.flow.calls_named("keep_gradient"):
        return
    passes = sites.passes(job.source, job.flow, job.module.actors).values()
    by_scope: dict[ast.AST, list[ast.Call]] = {}
    for backward in passes:
        by_scope.setdefault(job.source.scope(backward), []).append(backward)
    flags = (use for use in job.flow.attributes["trainable"] if isinstance(use.ctx, ast.Load))
    filtering = set(map(job.source.scope, flags))
    done: set[tuple[ast.AST, str]] = set()
    for read in reads:
        tensor = receiver(read)
        if job.flow.callee(read):
            continue
        if sites.is_a_parameter(job.source, job.flow, tensor):
            if job.module.training.has_untrainable and job.source.scope(read) not in filtering:
                job.report(read, "hidden-gradient.untrainable")
            continue
        earlier = by_scope.get(job.source.scope(read), [])[:32]
        earlier = [call for call in earlier if order.precedes(job.source, call, read)]
        with suppress(Unsure), job.atomic():
            if _keep_before(job, earlier, tensor, done) or _keep_at_origin(job, tensor, done):
                job.report(read, "hidden-gradient.kept")
                continue
        if job.target.has_eager_engine:
            job.report(read, "hidden-gradient.unknown")


def _holder(job: Job, tensor: ast.expr) -> ast.expr:
    """The variable that holds a tensor, or the collection from which it is taken."""
    while isinstance(tensor, ast.Subscript):
        tensor = tensor.value
    values = job.flow.values(tensor) if isinstance(tensor, ast.Name) else []
    collection = sites.loop_of(job.source, values[0]) if len(values) == 1 else None
    match collection:
        case ast.Call(func=ast.Attribute(value=inner, attr="values" | "items")):
            return inner
        case ast.Call(func=ast.Name(id="enumerate"), args=[inner]):
            return inner
    return collection or tensor


def _keep_before(
    job: Job, passes: list[ast.Call], tensor: ast.expr, done: set[tuple[ast.AST, str]]
) -> bool:
    source, holder = job.source, _holder(job, tensor)
    path = order.path(holder)
    if not path or not passes:
        return False
    bindings = job.flow.reaching(holder) if isinstance(holder, ast.Name) else []

    def exists_at(backward: ast.Call) -> bool:
        later = (source.start(b) > source.start(backward) for b in bindings)
        is_local = all(source.scope(b) is source.scope(backward) for b in bindings)
        return not (bindings and is_local and all(later))

    known = list(filter(exists_at, passes))
    line = f"{job.helper('keep_gradient')}({path})"
    for statement in map(source.statement, known):
        if (statement, path) not in done:
            job.edit.before(statement, [line])
            done.add((statement, path))
    return bool(known)


def _keep_at_origin(job: Job, tensor: ast.expr, done: set[tuple[ast.AST, str]]) -> bool:
    made = [value for value in job.flow.values(tensor) if not isinstance(value, ast.Constant)]
    if not all(isinstance(value, ast.Call | ast.BinOp) for value in made):
        made = _stored(job, tensor)
    if not made:
        return False
    for value in made:
        if (value, "") not in done:
            job.edit.replace(value, f"{job.helper('keep_gradient')}(", job.edit.span(value), ")")
            done.add((value, ""))
    return True


def _stored(job: Job, tensor: ast.expr) -> list[ast.AST]:
    """What this file assigns to an attribute, as a layer does to keep a feature map."""
    stores = job.flow.stores(tensor) if isinstance(tensor, ast.Attribute) else []
    statements = [job.source.parent[store] for store in stores]
    values = [statement.value for statement in statements if isinstance(statement, ast.Assign)]
    made = [value for value in values if not isinstance(value, ast.Constant)]
    return [*made] if len(values) == len(statements) else []
