"""What indexing, shared memory and a layer's attributes did in earlier releases."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle


def with_dimension(value: Any) -> Any:
    """An element of a tensor has shape [1], as in 1.x. Any other value is left as it is."""
    is_bare = hasattr(type(value), "stop_gradient") and not len(value.shape)
    return paddle.reshape(value, [1]) if is_bare else value


def as_rows(values: Any) -> Any:
    """A loop over a vector gives tensors of shape [1], as in 1.x."""
    is_vector = isinstance(values, paddle.Tensor) and len(values.shape) == 1
    return paddle.unsqueeze(values, 1) if is_vector else values


def as_index(value: Any) -> Any:
    """A tensor of shape [1] picks one element and drops its axis, as in 1.x."""
    if isinstance(value, paddle.Tensor) and paddle.in_dynamic_mode():
        return value.item() if value.size == 1 else value
    return paddle.reshape(value, []) if hasattr(type(value), "stop_gradient") else value


def as_numbers(values: Any) -> Any:
    """The values for a % format, which no longer takes shape [1] for a number."""
    if isinstance(values, dict):
        return dict(zip(values, as_numbers(tuple(values.values()))))
    if isinstance(values, tuple):
        return tuple(map(as_numbers, values))
    is_one = isinstance(values, (paddle.Tensor, np.ndarray)) and np.prod(values.shape) == 1
    return values.item() if is_one else values


def own_copy(value: Any) -> Any:
    """A tensor that does not follow later changes of the one it was taken from, as in 1.x."""
    is_eager = isinstance(value, paddle.Tensor) and paddle.in_dynamic_mode()
    return value.clone() if is_eager else value


def share_memory(value: Any) -> Any:
    """As in 1.x, a tensor on the CPU uses its array's memory, so each follows the other."""
    if not isinstance(value, np.ndarray):
        return value
    if paddle.get_device() != "cpu":
        return paddle.to_tensor(value)
    return paddle.Tensor(value=value, place=paddle.CPUPlace(), zero_copy=True)


def set_plain_attribute(layer: Any, name: str, value: Any) -> None:
    """As in 1.x, a tensor is an ordinary attribute, and today's methods hide no sublayer."""
    is_plain = isinstance(value, paddle.Tensor) and not hasattr(value, "optimize_attr")
    if not is_plain:
        paddle.nn.Layer.__setattr__(layer, name, value)
    if is_plain or callable(getattr(paddle.nn.Layer, name, None)):
        object.__setattr__(layer, name, value)


def add_named_parameter(layer: Any, name: Any, parameter: Any) -> Any:
    """Layer.add_parameter, which in 1.x also took a name with a dot, or one that was in use."""
    layer._parameters[name] = parameter
    return parameter


def sublayer_named(layers: Any, key: Any) -> Any:
    """In 1.x a Sequential took a number for a sublayer's name, and not for its position."""
    return layers[str(key) if isinstance(layers, paddle.nn.Sequential) else key]


def with_dimensions(tensors: Any) -> Any:
    """The parts of a stack. A loss or an element among them has shape [1], as up to 2.4."""
    return list(map(with_dimension, tensors)) if isinstance(tensors, (list, tuple)) else tensors


def rows_dataset(tensors: Any) -> Any:
    """A TensorDataset in which an element of a vector has shape [1], as it had up to 2.5."""
    return paddle.io.TensorDataset([as_rows(tensor) for tensor in tensors])
