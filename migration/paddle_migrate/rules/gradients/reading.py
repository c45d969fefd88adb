"""fluid kept the gradient of every tensor. From 2.4 only that of a leaf is kept."""

import ast
from contextlib import suppress

from ...analysis import order
from ...analysis.kinds import STATE, bases
from ...errors import Unsure
from ...job import Job, rule
from ...text.source import receiver
from ...training import sites


@rule()
def fix(job: Job) -> None:
    calls = [call for call in job.source.method_calls("gradient", "_grad_ivar") if not call.args]
    reads: dict[ast.AST, ast.expr] = {c: receiver(c) for c in calls if not job.flow.callee(c)}
    uses = [use for use in job.flow.attributes["grad"] if job.is_2x and _is_of_a_tensor(job, use)]
    reads |= {use: use.value for use in uses}
    for use in uses if not job.releases[-1].grad_is_a_tensor else ():
        job.edit.replace(use, *job.edit.copy(use.value, operand=True), ".gradient()")
        job.report(use, "hidden-gradient.array")
    is_kept = job.is_1x or (job.is_2x and job.gains("has_eager_engine"))
    if not reads or not is_kept or job.flow.calls_named("keep_gradient"):
        return
    passes = sites.passes(job.source, job.flow, job.module.actors).values()
    by_scope: dict[ast.AST, list[ast.Call]] = {}
    for backward in passes:
        by_scope.setdefault(job.source.scope(backward), []).append(backward)
    flags = (use for use in job.flow.attributes["trainable"] if isinstance(use.ctx, ast.Load))
    filtering = set(map(job.source.scope, flags))
    done: set[tuple[ast.AST, str]] = set()
    for read, tensor in reads.items():
        if sites.is_a_parameter(job.source, job.flow, tensor):
            is_hidden = job.is_1x and job.module.training.has_untrainable
            if is_hidden and job.source.scope(read) not in filtering:
                job.report(read, "hidden-gradient.untrainable")
            continue
        if job.is_2x and _is_a_leaf(job, tensor):
            continue
        earlier = by_scope.get(job.source.scope(read), [])[:32]
        earlier = [call for call in earlier if order.precedes(job.source, call, read)]
        with suppress(Unsure), job.atomic():
            if _keep_before(job, earlier, tensor, done) or _keep_at_origin(job, tensor, done):
                job.report(read, "hidden-gradient.kept")
                continue
        if job.target.has_eager_engine:
            job.report(read, "hidden-gradient.unknown")


def _is_of_a_tensor(job: Job, use: ast.Attribute) -> bool:
    is_own = order.path(use.value) == "self" or job.names.api(use)
    return isinstance(use.ctx, ast.Load) and not is_own


def _is_a_leaf(job: Job, tensor: ast.expr) -> bool:
    made = (job.names.called(value) for value in job.flow.values(tensor))
    is_given = all(api.endswith((".to_tensor", ".to_variable", "_parameter")) for api in made)
    return is_given or bases(job.module.types.of(tensor)) == {STATE}


def _keeper(job: Job) -> str:
    return job.helper("keep_gradient" if job.is_1x else "retain_gradient")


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
    line = f"{_keeper(job)}({path})"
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
            job.edit.replace(value, f"{_keeper(job)}(", job.edit.span(value), ")")
            done.add((value, ""))
    return True


def _stored(job: Job, tensor: ast.expr) -> list[ast.AST]:
    """What this file assigns to an attribute, as a layer does to keep a feature map."""
    stores = job.flow.stores(tensor) if isinstance(tensor, ast.Attribute) else []
    statements = [job.source.parent[store] for store in stores]
    values = [statement.value for statement in statements if isinstance(statement, ast.Assign)]
    made = [value for value in values if not isinstance(value, ast.Constant)]
    return [*made] if len(values) == len(statements) else []
