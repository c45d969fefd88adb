"""Up to 1.7, ``backward()`` forgot every operation so far. From 1.8 it frees only its own graph."""

import ast
from collections import defaultdict

from ...analysis import order
from ...job import Job, rule
from ...text.source import Function, receiver
from ...training import sites
from ...training.slices import Edge, Slices


@rule()
def fix(job: Job) -> None:
    if not job.is_1x or not job.releases[-1].backward_clears_the_tape:
        return
    if job.flow.calls_named("without_history"):
        return
    source, slices = job.source, Slices(job.source, job.names, job.flow)
    by_scope: dict[ast.AST, list[ast.Call]] = defaultdict(list)
    for call in sites.passes(source, job.flow, job.module.actors).values():
        by_scope[source.scope(call)].append(call)
    for passes in by_scope.values():
        passes.sort(key=source.start)
        for number, call in enumerate(passes):
            edges = slices.edges([receiver(call)])
            computed = [edge for edge in edges if _is_computed(job, slices, edge.binding)]
            for name in _outliving(job, call, computed):
                with job.attempt(call):
                    cut = f"{name} = {job.helper('without_history')}({name})"
                    job.edit.after(source.statement(call), [cut])
                    job.report(call, "tape.cut", name=name)
            _report_forgotten(job, call, passes[max(number - 4, 0) : number], computed)
    _report_states(job, slices)


def _is_computed(job: Job, slices: Slices, binding: ast.AST) -> bool:
    """By a model or from a parameter, there or before."""
    values = slices.value(binding)
    values += (value for edge in slices.edges(values) for value in slices.value(edge.binding))
    return any(
        job.module.actors.calls_an_object(part)
        if isinstance(part, ast.Call)
        else getattr(part, "attr", "") in ("weight", "bias")
        and not isinstance(job.source.parent[part], ast.Assign)
        for value in values
        for part in slices.parts(value)
    )


def _outliving(job: Job, call: ast.Call, edges: list[Edge]) -> list[str]:
    """The variables of this loss that the next one may use too, as a recurrent state is."""
    source, scope = job.source, job.source.scope(call)
    loop = max(order.loops(source, call), key=source.start, default=None)
    returned: set[str] = set()
    if isinstance(scope, Function):
        names = (name for r in job.flow.returns(scope) for name in source.within(r, ast.Name))
        returned = {name.id for name in names} & {argument.arg for argument in scope.args.args}
    found = []
    for use in dict.fromkeys(edge.use for edge in edges):
        bindings = job.flow.reaching(use)
        is_local = all(source.scope(binding) is scope for binding in bindings)
        if loop and source.inside(use, loop) and is_local:
            found += [use.id] * any(not source.inside(binding, loop) for binding in bindings)
    for edge in edges if returned else ():
        statement = source.statement(edge.binding)
        found += sorted(order.reads(statement) & order.writes(statement) & returned)
    return list(dict.fromkeys(found))


def _report_forgotten(job: Job, call: ast.Call, earlier: list[ast.Call], edges: list[Edge]) -> None:
    source = job.source
    for other in (other for other in earlier if order.precedes(source, other, call)):
        for use, binding in edges:
            if source.start(binding) < source.start(other) < source.start(use):
                return job.report(call, "tape.forgotten", name=use.id)


def _report_states(job: Job, slices: Slices) -> None:
    """A layer that computes an attribute from its last value carries it from batch to batch."""
    for statement in job.source.all(ast.Assign):
        if getattr(job.source.scope(statement), "name", "") != "forward":
            continue
        own = {path for path in order.writes(statement) if path.startswith("self.")}
        if not own or order.loops(job.source, statement):
            continue
        values: list[ast.AST] = [statement.value]
        values += (v for edge in slices.edges(values) for v in slices.value(edge.binding))
        parts = [part for value in values for part in slices.parts(value)]
        calls = (part for part in parts if isinstance(part, ast.Call))
        carried = own.intersection(map(order.path, parts))
        if carried and any(map(job.module.actors.calls_an_object, calls)):
            job.report(statement, "tape.state", name=min(carried))
