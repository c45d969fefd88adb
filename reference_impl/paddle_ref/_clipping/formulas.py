"""Each formula, once. They work in place."""

import torch
from torch import Tensor

from .gradients import Gradients


def clip_by_value_(grads: Gradients, low: float, high: float) -> None:
    grads.clamp_(low, high)


def clip_by_norm_(grads: Gradients, limit: float) -> None:
    for grad in grads.one_by_one():
        norm = grad.norm()
        # "Not within the limit": a NaN norm spreads over its own tensor, as in every release.
        grad.scale_(torch.where(norm <= limit, 1.0, limit / norm))


def clip_by_global_norm_(grads: Gradients, limit: float) -> Tensor:
    """Returns the norm before clipping."""
    norm = grads.norm()
    # "Above the limit": a NaN norm scales nothing, as in Paddle 1.6 to 2.6.
    grads.scale_(torch.where(norm > limit, limit / norm, 1.0))
    return norm
