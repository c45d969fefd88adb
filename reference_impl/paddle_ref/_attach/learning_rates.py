"""``ParamAttr(learning_rate=...)``, which torch's optimizers do not read.

It cannot be applied for them: a rate also drives weight decay, momentum or a step-size estimate,
differently in each optimizer, and only a group's ``"lr"`` reaches all of those.
"""

import math
from typing import Any

from torch.optim import Optimizer

from .._param_attr import learning_rate_factor
from ..optimizer import SGD


def ignored_factor(optimizer: Optimizer) -> str | None:
    """A message about the first factor that its group's rate does not already include."""
    if isinstance(optimizer, SGD):
        return None
    groups = [
        (group, {learning_rate_factor(p) for p in group["params"] if p.requires_grad})
        for group in optimizer.param_groups
    ]
    ordinary = [getattr(optimizer, "defaults", {}), *(g for g, factors in groups if 1 in factors)]
    for group, factors in groups:
        for factor in sorted(factors - {1}):
            included = any(math.isclose(_rate(group), factor * _rate(g)) for g in ordinary)
            if len(factors) > 1 or not included:
                return (
                    f"{type(optimizer).__name__} ignores ParamAttr(learning_rate={factor}). Put "
                    f"those parameters in a group of their own, {{'params': [...], 'lr': {factor} "
                    "* lr}, and pass across_groups=True to keep one norm; or use "
                    "paddle_ref.optimizer.SGD"
                )
    return None


def _rate(group: dict[str, Any]) -> float:
    """As it was before any scheduler, whose warm-up may start every group at 0."""
    rate = group.get("initial_lr", group.get("lr"))
    return math.nan if rate is None else float(rate)
