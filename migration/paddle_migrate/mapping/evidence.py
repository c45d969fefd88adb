"""What the code around a call shows about its arguments, and about the uses of its result."""

import ast
import re
from collections.abc import Callable, Iterable

from ..analysis.flow import MOST
from ..job import Job

_CUTS = ("numpy", "item", "detach", "tolist", "shape")
_READS_ONLY = re.compile(r"int|float|bool|range|len|print|paddle\.(arg(max|min|sort)|shape)")
_TAKES_SIZES = re.compile(
    r"int|range|(paddle\.(\w+\.)*|\.)(reshape|zeros|ones|expand|broadcast_to|tile|randn?|interpolate)"
)


def shows(job: Job, node: ast.expr, dtype: str, depth: int = 0) -> bool:
    """Whether the code that makes a value names this type."""
    for part in (part for value in job.flow.values(node) for part in ast.walk(value)):
        if dtype in (getattr(part, "attr", None), getattr(part, "value", None)):
            return True
        if depth < 2 and isinstance(part, ast.Name) and shows(job, part, dtype, depth + 1):
            return True
    return job.module.types.may_be(node, dtype)


def is_whole(job: Job, node: ast.AST, depth: int = 0) -> bool:
    """Whether it must be an integer or None."""

    def is_one(value: ast.AST) -> bool:
        match value:
            case ast.Constant(value=constant):
                return isinstance(constant, int | None)
            case ast.Subscript(value=sizes):
                is_shape = job.names.called(sizes) == "paddle.shape"
                return is_shape or getattr(sizes, "attr", "") == "shape"
            case ast.Call():
                return _callee(job, value) in ("int", "len")
            case ast.UnaryOp() | ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult() | ast.FloorDiv()):
                parts = (v for v in ast.iter_child_nodes(value) if isinstance(v, ast.expr))
                return depth < 4 and all(is_whole(job, v, depth + 1) for v in parts)
        return False

    return is_one(node) or all(map(is_one, job.flow.values(node)))


def may_be_false(job: Job, node: ast.expr) -> bool:
    """Of an attr: anything but None, a name, or what Paddle made."""
    values = [node] if isinstance(node, ast.Constant) else job.flow.values(node)
    others = (value for value in values if not job.names.called(value))
    return any(not isinstance(value, ast.Constant) or value.value is False for value in others)


def may_pass_gradient(job: Job, call: ast.Call, arguments: Iterable[ast.expr]) -> bool:
    if _is_under_no_grad(job, call) or all(_is_constant(job, value) for value in arguments):
        return False
    return not _ends_in(job, call, _cuts_gradient, lambda _: True, set())


def gives_only_sizes(job: Job, call: ast.Call) -> bool:
    """Whether the result is only ever a size or an index, whose type of integer is all one."""
    return _ends_in(job, call, _is_size, lambda other: isinstance(other, ast.Constant), set())


def _is_under_no_grad(job: Job, call: ast.Call) -> bool:
    if job.modes.at(call) == "static" or job.names.calls(r"paddle\..*(enable_grad|grad_enabled)"):
        return False
    scope = job.source.scope(call)
    guards = list(getattr(scope, "decorator_list", ()))
    for outer in job.source.ancestors(call):
        if isinstance(outer, ast.With) and job.source.scope(outer) is scope:
            guards += (item.context_expr for item in outer.items)
    return any((job.names.called(g) or job.names.api(g) or "").endswith(".no_grad") for g in guards)


def _is_constant(job: Job, node: ast.expr) -> bool:
    def is_one(value: ast.AST) -> bool:
        if isinstance(value, ast.Call):
            return _callee(job, value) == ".detach" or _gives_no_floats(job, value)
        return isinstance(getattr(value, "operand", value), ast.Constant)

    return all(map(is_one, job.flow.values(node)))


def _callee(job: Job, call: ast.Call) -> str:
    """An API, a builtin, or a method after a dot."""
    if isinstance(call.func, ast.Name) and job.names.is_builtin(call.func):
        return call.func.id
    return job.names.called(call) or f".{getattr(call.func, 'attr', '')}"


def _gives_no_floats(job: Job, call: ast.Call) -> bool:
    if _callee(job, call) not in (".astype", ".cast", "paddle.cast"):
        return bool(_READS_ONLY.fullmatch(_callee(job, call)))
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    return any(re.fullmatch(r"('|paddle\.)(int\d+|bool)'?", ast.unparse(value)) for value in given)


def _cuts_gradient(job: Job, user: ast.AST) -> bool:
    if isinstance(user, ast.Attribute):
        call = job.source.parent[user]
        is_called = isinstance(call, ast.Call) and call.func is user
        return user.attr in _CUTS or (is_called and _cuts_gradient(job, call))
    if isinstance(user, ast.Call):
        return _gives_no_floats(job, user)
    return isinstance(user, ast.Compare | ast.Slice | ast.FormattedValue)


def _is_size(job: Job, user: ast.AST) -> bool:
    if isinstance(user, ast.Call):
        return bool(_TAKES_SIZES.fullmatch(_callee(job, user)))
    return isinstance(user, ast.Slice) or getattr(user, "attr", "") in ("item", "tolist")


def _ends_in(
    job: Job,
    node: ast.AST,
    is_end: Callable[[Job, ast.AST], bool],
    may_join: Callable[[ast.expr], bool],
    seen: set[ast.AST],
) -> bool:
    """Whether each use of a value is such an end, or passes it on to one."""
    if node in seen or len(seen) > 4 * MOST:
        return node in seen
    seen.add(node)
    user = job.source.parent[node]
    onward: list[ast.AST]
    match user:
        case ast.Subscript(slice=index) if index is node:
            return True
        case ast.BinOp(left=left, right=right) if may_join(right if left is node else left):
            onward = [user]
        case ast.Subscript() | ast.UnaryOp() | ast.List() | ast.Tuple():
            onward = [user]
        case ast.keyword():
            return is_end(job, job.source.parent[user])
        case ast.Assign(targets=[target]):
            onward = _uses(job, target)
        case _:
            return is_end(job, user)
    return bool(onward) and all(_ends_in(job, use, is_end, may_join, seen) for use in onward)


def _uses(job: Job, target: ast.expr) -> list[ast.AST]:
    """Of a function's own variables. None for any other, which unseen code may read."""
    listed = getattr(target, "elts", [target])
    names = [name for name in listed if isinstance(name, ast.Name)]
    scope = job.source.scope(target)
    shared = job.names.bindings
    is_local = isinstance(scope, ast.FunctionDef) and all(
        shared(name.id, name) != shared(name.id, job.source.tree) for name in names
    )
    if len(names) < len(listed) or not is_local:
        return []
    return [use for name in names for use in job.names.uses(name)]
