"""Thresholds are checked when a clip is built. Paddle lets most bad ones through until it runs."""

import math
from typing import Any

from .._arguments import number


def norm_limit(name: str, value: Any, *, zero_allowed: bool) -> float:
    limit = number(name, value)
    if limit < 0 or (limit == 0 and not zero_allowed):
        raise ValueError(
            f"{name} is a limit on a norm and must be positive, got {value!r}; write "
            f"{name}={abs(limit) or 1.0}, say, or pass no clip to turn clipping off"
        )
    return limit


def symmetric_bounds(name: str, value: Any, other: str) -> tuple[float, float]:
    """The range that one bound alone stands for."""
    bound = number(name, value)
    if bound <= 0:
        raise ValueError(
            f"{name} must be positive when it is the only bound, got {value!r}; write "
            f"{name}={abs(bound) or 1.0} for a range around zero, or give {other} too"
        )
    return -bound, bound


def bounds(low_name: str, low: Any, high_name: str, high: Any) -> tuple[float, float]:
    """``(low, high)``; a missing ``low`` is ``-high``."""
    if low is None:
        return symmetric_bounds(high_name, high, low_name)
    low, high = number(low_name, low), number(high_name, high)
    if low > high:
        raise ValueError(
            f"{low_name} ({low}) is above {high_name} ({high}). GradClipByValue takes the minimum "
            "first and the later classes take the maximum first, so use keywords: "
            f"write {high_name}={low}, {low_name}={high}"
        )
    if low == math.inf or high == -math.inf:
        raise ValueError(
            f"no finite gradient lies between {low} and {high}; "
            f"write {high_name}=1.0, {low_name}=-1.0, say"
        )
    return low, high
