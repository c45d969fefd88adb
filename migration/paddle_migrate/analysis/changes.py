"""The places where a file changes a tensor or an array in place."""

import ast
from collections.abc import Iterator

from ..text.source import Source, receiver
from . import order
from .arrays import is_numpy
from .flow import MOST, Flow
from .names import Names
from .signatures import keyword

_FILLS = ("numpy.copyto", "numpy.put", "numpy.putmask", "numpy.fill_diagonal")
_IN_PLACE = (
    *("add_", "subtract_", "multiply_", "scale_", "clip_", "fill_", "zero_", "copy_"),
    *("scatter_", "uniform_", "lerp_", "exp_"),
)
_PLAIN = (ast.List, ast.Tuple, ast.Dict, ast.ListComp)


def of_tensors(source: Source, names: Names) -> Iterator[ast.expr]:
    yield from map(receiver, source.method_calls("set_value"))
    for call in source.method_calls("set"):
        match receiver(call):
            case ast.Call(func=ast.Attribute(attr="get_tensor", value=ast.Call() as inner)):
                yield from [receiver(inner)] if getattr(inner.func, "attr", "") == "value" else []
    for call in names.calls(r"fluid\.layers\.(assign|increment)"):
        is_assigned = names.called(call).endswith("assign")
        if changed := keyword(call, "output", 1) if is_assigned else keyword(call, "x", 0):
            yield changed


def by_index_or_method(source: Source) -> Iterator[ast.expr]:
    """Whatever is changed in the ways that tensors have had since 2.0."""
    yield from (s.value for s in source.all(ast.Subscript) if isinstance(s.ctx, ast.Store))
    yield from map(receiver, source.method_calls(*_IN_PLACE))
    for call in source.method_calls("assign"):
        yield from filter(None, [keyword(call, "output", 1)])


def of_arrays(source: Source, names: Names, flow: Flow) -> Iterator[ast.expr]:
    """All but those that are only being filled, before anything else has seen them."""
    found = [s.value for s in source.all(ast.Subscript) if isinstance(s.ctx, ast.Store)]
    found += (u.target for u in source.all(ast.AugAssign) if _may_be_array(names, flow, u.target))
    found += map(receiver, source.method_calls("fill", "sort", "itemset"))
    found += (call.args[0] for call in source.method_calls("shuffle") if call.args)
    found += (given.value for given in source.all(ast.keyword) if given.arg == "out")
    for call in source.method_calls(*(name.partition(".")[2] for name in _FILLS)):
        found += call.args[:1] if names.called(call) in _FILLS else []
    for array in found:
        while isinstance(array, ast.Subscript):
            array = array.value
        if not _is_being_filled(source, names, flow, array):
            yield array


def _may_be_array(names: Names, flow: Flow, target: ast.expr) -> bool:
    """`+=` on a number or a tensor makes a new one."""
    return any(
        isinstance(value, ast.arg)
        or (value is not target and is_numpy(names, flow, value))
        or (value is target and isinstance(value, ast.Attribute))
        for value in flow.values(target)
    )


def _is_being_filled(source: Source, names: Names, flow: Flow, array: ast.expr) -> bool:
    if not isinstance(array, ast.Name) or len(uses := names.uses(array)) > MOST:
        return False
    made = [b for b in flow.reaching(array) if not isinstance(source.parent[b], ast.AugAssign)]
    if len(made) != 1 or source.scope(made[0]) is not source.scope(array):
        return False
    if isinstance(made[0], ast.arg) or not isinstance(source.parent[made[0]], ast.Assign):
        return False
    if isinstance(source.parent[made[0]].value, ast.Name | ast.Attribute | ast.Subscript):  # type: ignore[attr-defined]
        return False
    repeated = order.loops(source, array) - order.loops(source, made[0])
    last = max(map(source.end, repeated), default=source.start(array))
    seen = (u for u in uses if source.start(made[0]) < source.start(u) < last and u is not array)
    return not any(_passes_on(source, names, use) for use in seen)


def _passes_on(source: Source, names: Names, use: ast.AST) -> bool:
    match parent := source.parent[use]:
        case ast.Subscript(ctx=ast.Load(), value=whole) if whole is use:
            return _passes_on(source, names, parent)
        case ast.Attribute(attr=name):
            return name in ("reshape", "ravel", "squeeze")
        case ast.Call(func=function):
            is_read = order.path(function) in ("len", "float", "int", "print")
            return not is_read and getattr(function, "attr", "") != "shuffle"
    return not isinstance(parent, ast.Subscript | ast.BinOp | ast.Compare | ast.AugAssign)


def resets(source: Source, names: Names, statement: ast.Assign) -> bool:
    """Whether it gives an attribute something other than a tensor or None, after ``__init__``."""
    value = statement.value
    value = value.operand if isinstance(value, ast.UnaryOp) else value
    is_plain = isinstance(value, _PLAIN) or names.called(value).startswith("numpy.")
    if isinstance(value, ast.Call):
        is_plain |= getattr(value.func, "attr", "") == "numpy"
        is_plain |= order.path(value.func) in ("float", "int", "list")
    is_plain |= isinstance(value, ast.Constant) and value.value is not None
    return is_plain and getattr(source.scope(statement), "name", "") != "__init__"
