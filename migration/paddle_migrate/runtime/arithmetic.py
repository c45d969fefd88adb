"""Python's operators on tensors."""

from __future__ import annotations

import operator
import re
import sys
from typing import Any

import paddle

from .tensors import align_at_axis


def use_old_operators() -> None:
    """As in 1.x, give b in `a + b` the type of a, and line the two up by b's open batch size."""
    variable = paddle.static.Variable

    def keep(usual: Any) -> Any:
        def apply(a: Any, b: Any) -> Any:
            caller = sys._getframe(1).f_globals.get("__name__", "")
            if isinstance(b, variable) and not re.match(r"paddle\.|.*fluid_compat", caller):
                b = b if b.dtype == a.dtype else paddle.cast(b, a.dtype)
                a, b = align_at_axis(a, b, 0 if a.shape and b.shape[:1] == (-1,) else -1)
            return usual(a, b)

        return apply

    if not hasattr(variable, "has_old_operators"):
        variable.has_old_operators = True
        names = "add sub mul truediv floordiv mod pow lt le gt ge eq ne"
        for name in names.split():
            setattr(variable, f"__{name}__", keep(getattr(variable, f"__{name}__")))


def old_arithmetic(a: Any, symbol: str, b: Any) -> Any:
    """As in 1.x, an integer tensor stays one, and its quotients are rounded towards zero."""
    is_tensor = [hasattr(type(value), "stop_gradient") for value in (a, b)]
    dtype = a.dtype if is_tensor[0] else b.dtype if is_tensor[1] else None
    if all(is_tensor):
        b = b if b.dtype == dtype else paddle.cast(b, dtype)
        a, b = align_at_axis(a, b, 0 if a.shape and tuple(b.shape[:1]) == (-1,) else -1)
    if "int" in str(dtype).lower() and not isinstance(a, str):
        a, b = [v if t else paddle.full([1], int(v), dtype) for v, t in zip((a, b), is_tensor)]
        if symbol in ("/", "//", "%"):
            rest = paddle.abs(a) % paddle.abs(b) * (1 - paddle.cast(a < 0, dtype) * 2)
            return rest if symbol == "%" else (a - rest) // b
    symbols = "+ - * / // % ** < <= > >= == !="
    names = "add sub mul truediv floordiv mod pow lt le gt ge eq ne"
    return getattr(operator, names.split()[symbols.split().index(symbol)])(a, b)
