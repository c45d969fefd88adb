"""Each formula, once. They work in place on dense tensors."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from .norms import joint_norm


def clip_by_value_(grads: Sequence[Tensor], low: float, high: float) -> None:
    for grad in grads:
        grad.clamp_(_representable(low, grad.dtype), _representable(high, grad.dtype))


def clip_by_norm_(grads: Sequence[Tensor], limit: float) -> None:
    for grad in grads:
        norm = joint_norm([grad])
        # "Not within the limit": a NaN norm spreads over its own tensor, as in every release.
        _scale_([grad], torch.where(norm <= limit, 1.0, limit / norm))


def clip_by_global_norm_(grads: Sequence[Tensor], limit: float) -> Tensor:
    """Returns the norm before clipping."""
    norm = joint_norm(grads)
    # "Above the limit": a NaN norm scales nothing, as in Paddle 1.6 to 2.6.
    _scale_(grads, torch.where(norm > limit, limit / norm, 1.0))
    return norm


def _scale_(grads: Sequence[Tensor], factor: Tensor) -> None:
    for grad in grads:
        # With dimensions of its own, the factor is not first rounded to the gradient's dtype.
        grad.mul_(factor.to(grad.device).reshape([1] * grad.dim()))


def _representable(bound: float, dtype: torch.dtype) -> float:
    """torch refuses a finite bound that the dtype cannot hold, such as 1e5 for float16."""
    largest = torch.finfo(dtype).max
    return bound if math.isinf(bound) else max(-largest, min(bound, largest))
