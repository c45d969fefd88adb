"""Functions of Paddle 2.x whose numbers have changed. Those that were methods take any value."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from .maths import clip_open, extreme_with_ties, round_half_away


def is_tensor(value: Any) -> bool:
    """In dygraph mode, or in a graph of either IR."""
    return hasattr(type(value), "stop_gradient") or isinstance(value, paddle.static.Variable)


def max_2x(x: Any, *args: Any, **kwargs: Any) -> Any:
    """x.max(), where each of a tensor's equal maxima gets the whole gradient, as in 2.x."""
    if not is_tensor(x):
        return x.max(*args, **kwargs)
    kwargs.pop("name", None)
    return extreme_with_ties(paddle.max, x, *args[:2], **kwargs)


def min_2x(x: Any, *args: Any, **kwargs: Any) -> Any:
    """x.min(), where each of a tensor's equal minima gets the whole gradient, as in 2.x."""
    if not is_tensor(x):
        return x.min(*args, **kwargs)
    kwargs.pop("name", None)
    return extreme_with_ties(paddle.min, x, *args[:2], **kwargs)


def clip_2x(x: Any, *args: Any, **kwargs: Any) -> Any:
    """x.clip(), where a tensor's value that equals a bound gets no gradient, as in 2.x."""
    if not is_tensor(x):
        return x.clip(*args, **kwargs)
    kwargs.update(zip(("min", "max"), args))
    low, high = kwargs.get("min"), kwargs.get("max")
    if "int" in str(x.dtype).lower():
        return paddle.cast(paddle.clip(x, low, high), x.dtype)
    return clip_open(x, float("-inf") if low is None else low, high)


def round_2x(x: Any, *args: Any, **kwargs: Any) -> Any:
    """x.round(), where a tensor's halves go away from zero, as in 2.x."""
    return round_half_away(x) if is_tensor(x) else x.round(*args, **kwargs)


def keeping_int32(function: Any, x: Tensor, **options: Any) -> Tensor:
    """A sum of int32 that is int32 too, as in 2.x."""
    total = function(x, **options)
    return paddle.cast(total, "int32") if x.dtype == paddle.int32 else total


def norm_2x(
    x: Tensor, p: Any = "fro", axis: Any = None, keepdim: bool = False, name: str | None = None
) -> Tensor:
    """paddle.norm, but over two axes it is the norm of the elements, and not a matrix norm."""
    if p != "fro" and isinstance(axis, (list, tuple)) and len(axis) == 2:
        return paddle.linalg.vector_norm(x, p, list(axis), keepdim)
    return paddle.norm(x, p, axis, keepdim)


def nonzero_2x(x: Tensor, as_tuple: bool = False) -> Any:
    """paddle.nonzero, whose tuple holds columns, as in 2.x."""
    found = paddle.nonzero(x)
    return tuple(found[:, i : i + 1] for i in range(len(x.shape))) if as_tuple else found


def assign_2x(x: Any, output: Tensor | None = None) -> Tensor:
    """paddle.assign, where an array of float64 becomes float32, as in 2.x."""
    is_double = isinstance(x, np.ndarray) and x.dtype == "float64"
    return paddle.assign(x.astype("float32") if is_double else x, output)


def to_variable_2x(value: Any, dtype: Any = None) -> Tensor:
    """A tensor stays as it is. A list has the type that NumPy gives it, such as float64."""
    return value if is_tensor(value) else paddle.to_tensor(np.array(value), dtype)


def dropout_is_on_2x(is_test: Any = None) -> bool:
    """Unless it is told, fluid's dropout follows the last train() or eval() of any layer."""
    if is_test is None and paddle.in_dynamic_mode():
        return paddle.framework.io._dygraph_tracer()._train_mode
    return not is_test
