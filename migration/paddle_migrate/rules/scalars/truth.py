"""Up to 1.7, and in a static graph, ``if tensor:`` asked only whether there was one."""

import ast
from collections.abc import Iterator

from ...analysis import order
from ...analysis.kinds import TENSORS
from ...analysis.signatures import keyword
from ...job import Job, rule


@rule()
def fix(job: Job) -> None:
    if not job.is_1x:
        return
    was_true = job.releases[0].tensors_are_always_true
    for test in dict.fromkeys(_tests(job)):
        if not job.module.types.may_be(test) and not (was_true and _is_used_as_one(job, test)):
            continue
        with job.attempt(test):
            if job.modes.at(test) == "static":
                if job.target.has_new_ir and job.plan.is_alone:
                    _keep(job, test)
            elif was_true and isinstance(test, ast.Compare):
                job.report(test, "tensor-truth.compared")
            elif job.releases[-1].tensors_are_always_true:
                _keep(job, test)
            elif was_true and job.module.types.may_be(test):
                job.report(test, "tensor-truth.unclear")
    for call in _orderings(job) if was_true else ():
        job.report(call, "tensor-truth.compared")


def _keep(job: Job, test: ast.expr) -> None:
    outer, span = job.source.parent[test], job.edit.span(test)
    if isinstance(outer, ast.BoolOp) and not _is_tested(job, outer):
        if not order.path(test) or len(outer.values) > 2:
            return job.report(test, "tensor-truth.unclear")
        other = job.edit.copy(outer.values[1], operand=True)
        negation = "not " * isinstance(outer.op, ast.And)
        asked = f" if {negation}{job.helper('is_set')}("
        job.edit.replace(outer, "(", span, asked, span, ") else ", *other, ")")
    else:
        job.edit.replace(test, f"{job.helper('is_set')}(", span, ")")
    job.report(test, "tensor-truth.kept")


def _is_tested(job: Job, node: ast.AST) -> bool:
    """Whether only its truth counts, and not its value."""
    match parent := job.source.parent[node]:
        case ast.BoolOp():
            return _is_tested(job, parent)
        case ast.comprehension(ifs=conditions):
            return node in conditions
    return getattr(parent, "test", None) is node or isinstance(getattr(parent, "op", 0), ast.Not)


def _tests(job: Job) -> Iterator[ast.expr]:
    source = job.source
    tested: list[ast.If | ast.IfExp | ast.While | ast.Assert] = [*source.all(ast.If)]
    tested = tested + source.all(ast.IfExp) + source.all(ast.While) + source.all(ast.Assert)
    pending = [node.test for node in tested]
    pending += (test for loop in source.all(ast.comprehension) for test in loop.ifs)
    pending += (n.operand for n in source.all(ast.UnaryOp) if isinstance(n.op, ast.Not))
    pending += (value for node in source.all(ast.BoolOp) for value in node.values[:-1])
    pending += (value for call in job.flow.calls_named("bool") for value in call.args)
    for test in pending:
        if isinstance(test, ast.BoolOp):
            pending.append(test.values[-1])
        else:
            yield test


def _orderings(job: Job) -> Iterator[ast.expr]:
    """Where Python itself compares tensors."""
    types = job.module.types
    for name in ("max", "min", "sorted"):
        for call in job.flow.calls_named(name):
            depth = int(len(call.args) == 1)
            held = (kind for value in call.args for kind in types.of(value))
            is_plain = isinstance(call.func, ast.Name) and not keyword(call, "key")
            if is_plain and any(len(path) == depth and base in TENSORS for path, base in held):
                yield from [call] if job.modes.at(call) != "static" else []
    for node in job.source.all(ast.Compare):
        if isinstance(node.ops[0], ast.In | ast.NotIn) and types.may_be(node.left):
            is_listed = any(
                isinstance(value, ast.List | ast.Tuple | ast.ListComp)
                or getattr(getattr(value, "func", 0), "attr", "") == "parameters"
                for value in job.flow.values(node.comparators[0])
            )
            yield from [node] if is_listed and job.modes.at(node) != "static" else []


def _is_used_as_one(job: Job, name: ast.expr) -> bool:
    """For a parameter whose callers are not in sight: what is done with it shows a tensor."""
    if not isinstance(name, ast.Name):
        return False
    if not any(isinstance(value, ast.arg) for value in job.flow.values(name)):
        return False
    is_forward = getattr(job.source.scope(name), "name", "") == "forward"
    for use in job.names.uses(name)[:32]:
        match parent := job.source.parent[use]:
            case ast.Call(args=[first, *_]) if first is use:
                if is_forward or job.names.called(parent).startswith("fluid.layers."):
                    return True
            case ast.Call() | ast.BinOp() | ast.AugAssign() | ast.Subscript() if is_forward:
                return True
            case ast.Attribute(attr="shape" | "numpy"):
                return True
    return False
