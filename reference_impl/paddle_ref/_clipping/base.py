"""Calling a clip on (parameter, gradient) pairs."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar

import torch
from torch import Tensor

from .flat_shards import refuse_flat_shards
from .gradients import Gradients, gradients_of

Pair = tuple[Any, Tensor | None]


class Clip(ABC):
    """A generation says who is exempt and what becomes of ``None``; a class adds its formula."""

    _takes_a_norm: ClassVar[bool] = True
    _keeps_none: ClassVar[bool] = False
    _keeps_none_when_idle: ClassVar[bool] = False

    @abstractmethod
    def _chosen(self, parameters: list[Any]) -> list[Any]:
        """Those that are not exempt."""

    def _gradients(self, parameters: list[Any]) -> Gradients:
        """Of the parameters that are not exempt."""
        self._refuse_flat_shards(parameters)
        return gradients_of(self._chosen(parameters))

    def _refuse_flat_shards(self, parameters: list[Any]) -> None:
        if self._takes_a_norm:
            refuse_flat_shards(parameters, per_tensor=not self._is_global)

    @property
    def _is_global(self) -> bool:
        return type(self)._global_limit is not Clip._global_limit

    @abstractmethod
    def _clip_(self, grads: Gradients) -> Tensor | None:
        """Clip in place. A global-norm clip returns the norm that it found."""

    def _global_limit(self) -> float:
        return math.inf

    @torch.no_grad()
    def __call__(self, params_grads: Iterable[Pair]) -> list[Pair]:
        """Return the pairs with clipped copies of the gradients. The input is left alone."""
        pairs = [_checked(index, pair) for index, pair in enumerate(params_grads)]
        self._refuse_flat_shards([parameter for parameter, _ in pairs])
        copies = []
        for index, (parameter, grad) in enumerate(pairs):
            if grad is not None and self._chosen([parameter]):
                copy = grad.clone()
                pairs[index] = (parameter, copy)
                copies.append(copy)
        self._clip_(Gradients(copies))
        if self._keeps_none or (self._keeps_none_when_idle and not copies):
            return pairs
        return [pair for pair in pairs if pair[1] is not None]


def checked_clip(name: str, clip: object) -> Clip:
    if not isinstance(clip, Clip):
        raise TypeError(
            f"{name} must be a clip object, not {clip!r}; "
            f"write {name}=paddle_ref.nn.ClipGradByGlobalNorm(1.0), say"
        )
    return clip


def _checked(index: int, pair: object) -> Pair:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise TypeError(
            f"a clip takes (parameter, gradient) pairs, but item {index} is a "
            f"{type(pair).__name__}; write clip([(p, p.grad) for p in model.parameters()])"
        )
    parameter, grad = pair
    if grad is not None and not (isinstance(grad, Tensor) and grad.is_floating_point()):
        found = grad.dtype if isinstance(grad, Tensor) else type(grad).__name__
        raise TypeError(f"gradient {index} must be a floating-point tensor or None, not {found}")
    return parameter, grad
