"""Nested lists, tuples and dicts."""

from __future__ import annotations

from typing import Any


def is_nested(seq: Any) -> bool:
    """Whether a value holds other values."""
    return isinstance(seq, (dict, list, tuple, range, bytes))


def flatten_nested(nest: Any) -> list[Any]:
    """The leaves of nested lists, tuples and dicts, those of a dict by sorted key."""
    if not is_nested(nest):
        return [nest]
    items = [nest[key] for key in sorted(nest)] if isinstance(nest, dict) else nest
    return [leaf for item in items for leaf in flatten_nested(item)]


def map_nested(func: Any, *nests: Any) -> Any:
    """Apply a function to the matching leaves of nested lists, tuples and dicts."""
    first = nests[0]
    if isinstance(first, dict):
        done = {key: map_nested(func, *(nest[key] for nest in nests)) for key in sorted(first)}
        return type(first)((key, done[key]) for key in first)
    if not isinstance(first, (list, tuple)):
        return func(*nests)
    items = [map_nested(func, *group) for group in zip(*nests)]
    return first._make(items) if hasattr(first, "_make") else type(first)(items)


def convert_to_list(value: Any, n: int, name: str, dtype: Any = int) -> list[Any]:
    """A list of n values, from that many or from one."""
    values = [value] * n if isinstance(value, dtype) else list(value)
    if len(values) != n:
        raise ValueError(f"{name} needs {n} values, not {value}")
    return values


def as_list(x: Any) -> Any:
    """One tensor becomes a list of it, as in 1.x. A list or a tensor array stays as it is."""
    is_array = str(getattr(x, "type", "")).endswith("TENSOR_ARRAY")
    return x if is_array or isinstance(x, (list, tuple)) else [x]
