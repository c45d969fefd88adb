"""Python's operators on tensors."""

from __future__ import annotations

import operator
import re
import sys
from typing import Any

import numpy as np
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


def use_old_operands(promote_floats: bool = False, truncate: str = "") -> None:
    """As in 2.x, b in `a + b` takes the type of a, and a tensor of shape [1] is also a number.

    `truncate` lists the operators that give whole quotients of integers, rounded towards zero.
    """
    eager = paddle.Tensor
    kinds = eager, paddle.static.Variable

    def is_float(value: Any) -> bool:
        return bool(re.search("float|fp|bf", str(value.dtype).lower()))

    def keep(usual: Any, symbol: str) -> Any:
        is_whole = symbol in truncate.split()

        def apply(a: Any, b: Any) -> Any:
            b = paddle.to_tensor(b) if isinstance(b, np.ndarray) and isinstance(a, eager) else b
            differs = isinstance(b, kinds) and b.dtype != a.dtype
            if not differs and (not is_whole or is_float(a)):
                return usual(a, b)
            if re.match(r"paddle\.|.*fluid_compat", sys._getframe(1).f_globals.get("__name__", "")):
                return usual(a, b)
            if differs and not (promote_floats and is_float(a) and is_float(b)):
                b = paddle.cast(b, a.dtype)
            if not is_whole or is_float(a) or (symbol == "/" and not isinstance(b, kinds)):
                return usual(a, b)
            b = b if isinstance(b, kinds) else paddle.full_like(a, b)
            sign = 1 - 2 * paddle.cast(paddle.logical_xor(a < 0, b < 0), a.dtype)
            return paddle.floor_divide(paddle.abs(a), paddle.abs(b)) * sign

        return apply

    if hasattr(eager, "has_old_operands"):
        return
    eager.has_old_operands = True
    names = "add sub mul truediv floordiv mod pow matmul lt le gt ge eq ne"
    symbols = "+ - * / // % ** @ < <= > >= == !="
    for kind in (kind for kind in kinds if not hasattr(kind, "has_old_operators")):
        for name, symbol in zip(names.split(), symbols.split()):
            setattr(kind, f"__{name}__", keep(getattr(kind, f"__{name}__"), symbol))
    eager.__float__ = lambda tensor: float(tensor.item())
    eager.__int__ = eager.__index__ = lambda tensor: int(tensor.item())
