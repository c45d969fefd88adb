"""The clipping classes of Paddle 2.0.0."""

from typing import Any

from .._arguments import refuses
from .._clipping import modern
from .._clipping.base import Clip

_refuses_need_clip = refuses(
    "need_clip",
    "Since 2.0 the parameter carries the flag: build it with ParamAttr(need_clip=False), "
    "or write parameter.need_clip = False.",
)


class _ExemptsByFlag(Clip):
    def _chosen(self, parameters: list[Any]) -> list[Any]:
        # Paddle tests identity: 0 and None do not exempt.
        return [p for p in parameters if getattr(p, "need_clip", True) is not False]


class ClipGradByValue(_ExemptsByFlag, modern.ByValue):
    """Clamp every element to ``[min, max]``. The maximum comes first; ``min`` defaults to ``-max``.

    >>> import torch
    >>> ClipGradByValue(max=2, min=-1)([("w", torch.tensor([-3.0, 0.5, 4.0]))])
    [('w', tensor([-1.0000,  0.5000,  2.0000]))]
    """

    @_refuses_need_clip
    def __init__(self, max: float, min: float | None = None) -> None:
        super().__init__(max, min)

    def __str__(self) -> str:
        return f"Clip Gradient By Value, min = {self.min:f}, max={self.max:f}"


class ClipGradByNorm(_ExemptsByFlag, modern.ByNorm):
    """Scale each gradient on its own, so that its L2 norm is at most ``clip_norm``.

    >>> import torch
    >>> ClipGradByNorm(1)([("a", torch.tensor([3.0])), ("b", torch.tensor([4.0]))])
    [('a', tensor([1.])), ('b', tensor([1.]))]
    """

    @_refuses_need_clip
    def __init__(self, clip_norm: float) -> None:
        super().__init__(clip_norm)


class ClipGradByGlobalNorm(_ExemptsByFlag, modern.ByGlobalNorm):
    """Scale all gradients by one factor, so that their joint L2 norm is at most ``clip_norm``.

    ``group_name`` is kept, and has no effect outside Paddle's static ``set_gradient_clip``.
    The method is from Pascanu, Mikolov and Bengio (2013).

    >>> import torch
    >>> ClipGradByGlobalNorm(1)([("a", torch.tensor([3.0])), ("b", torch.tensor([4.0]))])
    [('a', tensor([0.6000])), ('b', tensor([0.8000]))]
    """

    @_refuses_need_clip
    def __init__(self, clip_norm: float, group_name: str = "default_group") -> None:
        super().__init__(clip_norm, group_name)
