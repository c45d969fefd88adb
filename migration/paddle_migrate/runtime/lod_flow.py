"""Passing a LoD on from an input to a result where 1.x did, and only there."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
from paddle import Tensor


def without_lod(x: Any) -> Any:
    """A tensor, or several, as plain rows. A sum has the LoD of its first term."""
    if isinstance(x, (list, tuple)):
        return type(x)(map(without_lod, x))
    is_in_graph = not paddle.in_dynamic_mode() and hasattr(x, "desc")
    return added_to(paddle.zeros([1]), x) if is_in_graph and x.shape else x


def added_to(zeros: Tensor, x: Tensor) -> Tensor:
    """x, with the LoD of the zeros."""
    if "bool" in str(x.dtype).lower():
        return paddle.cast(added_to(zeros, paddle.cast(x, "int32")), "bool")
    zeros = paddle.cast(zeros, x.dtype)
    zeros.stop_gradient = True
    out = paddle.add(zeros, x)
    out.desc.set_shape(x.shape)
    out.stop_gradient = x.stop_gradient
    return out


def lod_input(args: Any, kwargs: Any) -> Any:
    """The first tensor among the arguments of a call, if it is declared to have a LoD."""
    given = [] if paddle.in_dynamic_mode() else [*args, *kwargs.values()]
    first = next((value for value in given if hasattr(value, "desc")), None)
    return first if first is not None and first.lod_level else None


def with_lod_of(source: Tensor, x: Any) -> Any:
    """A tensor, or several, with the LoD of `source` on each that has as many rows."""
    if isinstance(x, (list, tuple)):
        return type(x)(with_lod_of(source, each) for each in x)
    if x.shape[:1] != source.shape[:1]:
        return x
    zeros, axes = paddle.cast(source, "float32"), list(range(1, len(source.shape)))
    zeros.stop_gradient = True
    zeros = paddle.slice(zeros, axes, [0] * len(axes), [1] * len(axes)) if axes else zeros
    return added_to(paddle.reshape(paddle.zeros_like(zeros), [0] + [1] * (len(x.shape) - 1)), x)


def keeping_lod(function: Any) -> Any:
    """The function, with the LoD of its input on its result, as in 1.x."""

    def call(*args: Any, **kwargs: Any) -> Any:
        source, out = lod_input(args, kwargs), function(*args, **kwargs)
        return out if source is None else with_lod_of(source, out)

    return call


def keeping_lod_of_rows(function: Any) -> Any:
    """A reshape that drops the LoD if it changes the size of a row, as in 1.x."""

    def call(*args: Any, **kwargs: Any) -> Any:
        source, out = lod_input(args, kwargs), function(*args, **kwargs)
        if source is None or -1 in (*source.shape[1:], *out.shape[1:]):
            return out
        return out if np.prod(source.shape[1:]) == np.prod(out.shape[1:]) else without_lod(out)

    return call
