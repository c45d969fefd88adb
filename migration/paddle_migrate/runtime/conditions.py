"""Tensors in Python's conditions."""

from __future__ import annotations

from typing import Any


def is_set(value: Any) -> bool:
    """Whether a value is true, where any tensor is, as in Paddle 1.7."""
    return hasattr(type(value), "stop_gradient") or bool(value)
