"""The clipping classes of Paddle 1.8.5. A ``need_clip`` function picks the parameters to clip."""

from collections.abc import Callable
from typing import Any

from .._clipping import modern
from .._clipping.base import Clip

__all__ = ["GradientClipByGlobalNorm", "GradientClipByNorm", "GradientClipByValue"]

_NeedClip = Callable[[Any], object] | None


class _ExemptsByFunction(Clip):
    def _select_with(self, need_clip: _NeedClip) -> None:
        if need_clip is not None and not callable(need_clip):
            raise TypeError(
                f"need_clip must be a function of the parameter, not {need_clip!r}; "
                "write need_clip=lambda p: p.ndim > 1, say"
            )
        self._need_clip = need_clip

    def _chosen(self, parameters: list[Any]) -> list[Any]:
        return parameters if self._need_clip is None else list(filter(self._need_clip, parameters))


class GradientClipByValue(_ExemptsByFunction, modern.ByValue):
    """Clamp every element to ``[min, max]``. The maximum comes first.

    >>> import torch
    >>> clip = GradientClipByValue(1, need_clip=lambda p: p != "bias")
    >>> clip([("weight", torch.tensor([3.0])), ("bias", torch.tensor([4.0]))])
    [('weight', tensor([1.])), ('bias', tensor([4.]))]
    """

    def __init__(self, max: float, min: float | None = None, need_clip: _NeedClip = None) -> None:
        super().__init__(max, min)
        self._select_with(need_clip)

    def __str__(self) -> str:
        return f"Gradient Clip By Value, min = {self.min:f}, max={self.max:f}"


class GradientClipByNorm(_ExemptsByFunction, modern.ByNorm):
    """Scale each gradient on its own, so that its L2 norm is at most ``clip_norm``."""

    def __init__(self, clip_norm: float, need_clip: _NeedClip = None) -> None:
        super().__init__(clip_norm)
        self._select_with(need_clip)


class GradientClipByGlobalNorm(_ExemptsByFunction, modern.ByGlobalNorm):
    """Scale all gradients by one factor, so that their joint L2 norm is at most ``clip_norm``."""

    def __init__(
        self, clip_norm: float, group_name: str = "default_group", need_clip: _NeedClip = None
    ) -> None:
        super().__init__(clip_norm, group_name)
        self._select_with(need_clip)
