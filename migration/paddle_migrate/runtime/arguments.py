"""Arguments that 1.x took in more forms than today's functions do."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle


def as_number(value: Any) -> Any:
    """Python's number in place of NumPy's, or of a tensor with one element in dygraph mode."""
    array = value.numpy() if isinstance(value, paddle.Tensor) else value
    is_number = isinstance(array, (np.generic, np.ndarray)) and array.size == 1
    return array.item() if is_number else value


def as_sizes(values: Any) -> Any:
    """The same for each element of a list."""
    return [as_number(value) for value in values] if isinstance(values, (list, tuple)) else values


def as_shape(shape: Any) -> Any:
    """A list in place of a tensor. In dygraph mode, Paddle 3 misreads one with a single size."""
    return shape.tolist() if isinstance(shape, paddle.Tensor) else shape


def written_to(out: Any, value: Any) -> Any:
    """The `out=` of 1.x, which keeps its type, and may be None."""
    return value if out is None else paddle.assign(value.astype(out.dtype), out)
