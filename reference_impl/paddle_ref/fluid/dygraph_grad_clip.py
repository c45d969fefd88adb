"""The dygraph clipping classes of Paddle 1.7.2. They exempt nothing, and keep ``None`` pairs."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from .._clipping import formulas, thresholds
from .._clipping.base import Clip
from .._clipping.gradients import Gradients

__all__ = ["GradClipByGlobalNorm", "GradClipByNorm", "GradClipByValue"]


class _ClipsEverything(Clip):
    _keeps_none = True

    def _chosen(self, parameters: list[Any]) -> list[Any]:
        return parameters


class GradClipByValue(_ClipsEverything):
    """Clamp every element to ``[min_value, max_value]``. The minimum comes first.

    One bound alone, in either place, is a range around zero.

    >>> GradClipByValue(-1, 2)([("w", torch.tensor([-3.0, 4.0])), ("unused", None)])
    [('w', tensor([-1.,  2.])), ('unused', None)]
    """

    _takes_a_norm = False

    def __init__(self, min_value: float | None, max_value: float | None = None) -> None:
        if max_value is None:
            # 1.7.2 builds this and then fails to apply it. 1.8 reads it as a symmetric range.
            limits = thresholds.symmetric_bounds("min_value", min_value, "max_value")
        else:
            limits = thresholds.bounds("min_value", min_value, "max_value", max_value)
        self.min_value, self.max_value = limits

    def _clip_(self, grads: Gradients) -> None:
        formulas.clip_by_value_(grads, self.min_value, self.max_value)

    def __str__(self) -> str:
        return f"ClipByValue, min = {self.min_value:f}, max={self.max_value:f}"


class GradClipByNorm(_ClipsEverything):
    """Scale each gradient on its own, so that its L2 norm is at most ``clip_norm``."""

    def __init__(self, clip_norm: float) -> None:
        self.clip_norm = thresholds.norm_limit("clip_norm", clip_norm, zero_allowed=False)

    def _clip_(self, grads: Gradients) -> None:
        formulas.clip_by_norm_(grads, self.clip_norm)

    def __str__(self) -> str:
        return f"ClipByNorm, clip_norm={self.clip_norm:f}"


class GradClipByGlobalNorm(_ClipsEverything):
    """Scale all gradients by one factor, so that their joint norm is at most ``max_global_norm``.

    Paddle needs ``dtype`` to match the gradients. Here every gradient keeps its own dtype,
    whatever ``dtype`` says.
    """

    def __init__(self, max_global_norm: float, dtype: object = "float32") -> None:
        self.max_global_norm = thresholds.norm_limit(
            "max_global_norm", max_global_norm, zero_allowed=True
        )
        if not _is_float_type(dtype):
            raise ValueError(f"dtype {dtype!r} is not a float type; write 'float32' or 'float64'")
        self.dtype = dtype

    def _clip_(self, grads: Gradients) -> Tensor:
        return formulas.clip_by_global_norm_(grads, self.max_global_norm)

    def _global_limit(self) -> float:
        return self.max_global_norm

    def __str__(self) -> str:
        return f"ClipByGlobalNorm, max_global_norm={self.max_global_norm:f}"


def _is_float_type(dtype: Any) -> bool:
    if isinstance(dtype, torch.dtype):
        return dtype.is_floating_point
    try:
        return bool(dtype == "bfloat16" or np.dtype(dtype).kind == "f")
    except TypeError:
        return False
