"""What 1.8 and 2.0 share. They differ only in how a parameter is exempted, and in one ``str``."""

from torch import Tensor

from . import formulas, thresholds
from .base import Clip
from .gradients import Gradients


class ByValue(Clip):
    _takes_a_norm = False

    def __init__(self, max: float, min: float | None) -> None:
        self.min, self.max = thresholds.bounds("min", min, "max", max)

    def _clip_(self, grads: Gradients) -> None:
        formulas.clip_by_value_(grads, self.min, self.max)


class ByNorm(Clip):
    def __init__(self, clip_norm: float) -> None:
        self.clip_norm = thresholds.norm_limit("clip_norm", clip_norm, zero_allowed=False)

    def _clip_(self, grads: Gradients) -> None:
        formulas.clip_by_norm_(grads, self.clip_norm)

    def __str__(self) -> str:
        return f"Gradient Clip By Norm, clip_norm={self.clip_norm:f}"


class ByGlobalNorm(Clip):
    # With nothing to clip, Paddle hands its input back early, None pairs included.
    _keeps_none_when_idle = True

    def __init__(self, clip_norm: float, group_name: str) -> None:
        self.clip_norm = thresholds.norm_limit("clip_norm", clip_norm, zero_allowed=True)
        if not isinstance(group_name, str):
            raise TypeError(
                f"the second argument is group_name, a string, not {group_name!r}; "
                f"write {type(self).__name__}({self.clip_norm})"
            )
        self.group_name = group_name

    def _clip_(self, grads: Gradients) -> Tensor:
        return formulas.clip_by_global_norm_(grads, self.clip_norm)

    def _global_limit(self) -> float:
        return self.clip_norm

    def __str__(self) -> str:
        return f"Gradient Clip By GlobalNorm, global_norm={self.clip_norm:f}"
