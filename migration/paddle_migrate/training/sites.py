"""The places of a file that the timeline speaks of, under names that outlive its syntax tree."""

import ast
from collections.abc import Iterator

from ..analysis import order
from ..analysis.flow import Flow
from ..analysis.signatures import keyword
from ..text.source import Source, is_literal
from .actors import Actors
from .events import Site


def _calls(source: Source, flow: Flow, *methods: str) -> Iterator[tuple[Site, ast.Call]]:
    for method in methods:
        for number, attribute in enumerate(flow.attributes[method]):
            call = source.parent[attribute]
            if isinstance(call, ast.Call) and call.func is attribute:
                yield (method, number), call


def passes(source: Source, flow: Flow, actors: Actors) -> dict[Site, ast.Call]:
    """The calls of a loss's ``backward``. An optimizer's takes a loss, and has a result."""
    found = {}
    for site, call in _calls(source, flow, "backward"):
        assert isinstance(call.func, ast.Attribute)
        is_alone = isinstance(source.parent[call], ast.Expr) and _has_training(source)
        is_foreign = keyword(call, "loss") or actors.is_optimizer(call.func.value)
        if (is_alone or not call.args) and not is_foreign and not flow.callee(call):
            found[site] = call
    return found


def _has_training(source: Source) -> bool:
    return "BackwardStrategy" in source.code or bool(source.method_calls("minimize"))


def switches(source: Source, flow: Flow, actors: Actors) -> dict[Site, ast.Call]:
    """The calls that may be a layer's ``train()`` or ``eval()``."""
    calls = _calls(source, flow, "train", "eval")
    return {site: call for site, call in calls if actors.may_switch(call) and not flow.callee(call)}


def freezes(source: Source, flow: Flow) -> dict[Site, tuple[ast.Attribute, bool | None]]:
    """What may freeze or release a parameter, each with whether it freezes, if the code says."""
    found: dict[Site, tuple[ast.Attribute, bool | None]] = {}
    for name, frozen in (("stop_gradient", True), ("trainable", False)):
        for number, target in enumerate(flow.attributes[name]):
            statement = source.parent[target]
            is_set = isinstance(statement, ast.Assign) and isinstance(target.ctx, ast.Store)
            if is_set and may_be_a_parameter(source, flow, target.value):
                value = getattr(getattr(statement, "value", None), "value", None)
                is_known = isinstance(value, bool)
                found[name, number] = target, value == frozen if is_known else None
    return found


def is_a_parameter(source: Source, flow: Flow, node: ast.AST) -> bool:
    return all(_is_listed(source, flow, value, 0) for value in flow.values(node))


def _is_listed(source: Source, flow: Flow, node: ast.AST, depth: int) -> bool:
    """Whether it is a parameter, or a collection of them, by the API that gave it."""
    inner: list[ast.AST] = []
    match node:
        case ast.Attribute(attr=name):
            return name in ("weight", "bias", "_parameter_list", "_parameters", "_w", "_b")
        case ast.Call(func=ast.Attribute(attr=name, value=owner)):
            if name in ("items", "values"):
                inner = [owner]
            elif name.endswith(("parameters", "_parameter", "state_dict")):
                return True
        case ast.Call(func=ast.Name(id="enumerate" | "list" | "sorted" | "reversed"), args=[x, *_]):
            inner = [x]
        case ast.Call(func=ast.Name(id="filter"), args=[_, x]) | ast.Subscript(value=x):
            inner = [x]
        case ast.Call(func=ast.Name(id="zip"), args=parts) | ast.List(elts=parts):
            inner = [*parts]
        case ast.BinOp(left=left, right=right, op=ast.Add()) if depth:
            inner = [left, right]
        case ast.ListComp(elt=element):
            inner = [element]
        case ast.Name(ctx=ast.Store()):
            loop = loop_of(source, node)
            inner = [loop] if loop else []
    values = [value for part in inner for value in flow.values(part)] if depth < 5 else []
    return bool(values) and all(_is_listed(source, flow, value, depth + 1) for value in values)


def loop_of(source: Source, variable: ast.AST) -> ast.expr | None:
    """What a loop's variable runs over."""
    while isinstance(outer := source.parent[variable], ast.Tuple):
        variable = outer
    return outer.iter if isinstance(outer, ast.For | ast.comprehension) else None


def may_be_a_parameter(source: Source, flow: Flow, node: ast.expr) -> bool:
    """Not a value that an operator or a call has just made, nor a function's own argument."""
    if order.path(node) == "self":
        return False
    return any(
        _is_listed(source, flow, value, 0)
        or isinstance(value, ast.Attribute)
        or (isinstance(value, ast.Name) and isinstance(loop_of(source, value), ast.Name))
        for value in flow.values(node)
    )


def has_untrainable(source: Source) -> bool:
    """Whether it may mark a parameter as not trainable."""
    given = [k.value for k in source.all(ast.keyword) if k.arg == "trainable"]
    given += (
        statement.value
        for statement in source.all(ast.Assign)
        if getattr(statement.targets[0], "attr", "") == "trainable"
    )
    return any(not is_literal(value, True) for value in given)
