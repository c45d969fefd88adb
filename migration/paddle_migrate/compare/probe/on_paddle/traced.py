"""Hands every public function of Paddle, and every method of a tensor, to the tracer."""

from __future__ import annotations

import inspect
import re
from typing import Any

from ..patching import Around, find_all, wrap, wrap_everywhere
from .dygraph import Dygraph
from .homes import in_dygraph, tensor_classes
from .static import Static

_MODULES = (
    *("paddle", "paddle.tensor", "paddle.nn.functional", "paddle.linalg", "paddle.static.nn"),
    *("paddle.fluid", "paddle.fluid.layers", "paddle.fluid.nets"),
)
# These compute nothing, or call the script back, or look at who called them.
_LEFT_ALONE = re.compile(
    r"_(?!_)|(is|in|set|get|enable|disable|create|default|register|clear)_.*"
    r"|.*(guard|_grad|scope|_decay|reader|_places)|save|load|seed|batch|grad|gradients?|backward"
    r"|summary|flops|numpy|item|tolist|value|dim|ndimension|size|cond|case|switch_case|while_loop"
)
_OPERATORS = re.compile(
    r"__[ri]?(add|sub|mul|truediv|div|floordiv|mod|pow|matmul|neg|abs|[gs]etitem|[lg][te]|invert)__"
)


def _is_operator(name: str, value: Any) -> bool:
    if not inspect.isroutine(value) or isinstance(value, (staticmethod, classmethod)):
        return False
    if name.startswith("_"):
        return bool(_OPERATORS.fullmatch(name))
    return not _LEFT_ALONE.fullmatch(name)


def watch(dygraph: Dygraph, static: Static) -> None:
    def tracing(name: str) -> Around:
        def around(original: Any, *args: Any, **kwargs: Any) -> Any:
            run = (dygraph if in_dygraph() else static).operator
            return run(name.strip("_"), lambda: original(*args, **kwargs), (args, kwargs))

        return around

    def static_layer(original: Any, layer: Any, *args: Any, **kwargs: Any) -> Any:
        if in_dygraph() or not dygraph.is_one_operator(layer):
            return original(layer, *args, **kwargs)
        name, made = type(layer).__name__, dygraph.session.made.get(id(layer), [])
        return static.trace.layer(
            name, lambda: original(layer, *args, **kwargs), (args, kwargs), made
        )

    wrap(dygraph.journal, dygraph.layer_class, "__call__", static_layer)
    functions = {
        id(value): (value, tracing(name))
        for module in find_all(*_MODULES)
        for name, value in vars(module).items()
        if _is_operator(name, value)
    }
    functions.update({id(f): (f, tracing("data")) for f in find_all("paddle.static.data")})
    wrap_everywhere(dygraph.journal, "paddle", functions.values())
    symbolic = find_all("paddle.base.framework.Variable", "paddle.pir.Value")
    for owner in {*tensor_classes(), *symbolic}:
        for name, value in list(vars(owner).items()):
            if _is_operator(name, value):
                wrap(dygraph.journal, owner, name, tracing(name))
