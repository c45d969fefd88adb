"""Each formula, once. They work in place."""

import math
from typing import Any

import torch
from torch import Tensor

from .gradients import Gradients


def clip_by_value_(grads: Gradients, low: float, high: float) -> None:
    grads.clamp_(low, high)


def clip_by_norm_(grads: Gradients, limit: float) -> None:
    for group in grads.groups if limit < math.inf else ():
        # A NaN norm spreads over its own tensor, as in every release.
        group.scale_(_over(limit, group.norms()).clamp(max=1))


def clip_by_global_norm_(grads: Gradients, limit: float) -> Tensor:
    """Returns the norm before clipping."""
    norm = grads.norm()
    # A NaN norm scales nothing, as in Paddle 1.6 to 2.6.
    grads.scale_(_over(limit, norm).clamp(max=1).nan_to_num(nan=1))
    return norm


def _over(limit: Any, norms: Tensor) -> Tensor:
    """``limit / norms`` would multiply by a rounded reciprocal."""
    return torch.div(limit, norms)
