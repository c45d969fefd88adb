"""Calling a clip on (parameter, gradient) pairs."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

Pair = tuple[Any, Tensor | None]


class Clip(ABC):
    """A generation says who is exempt and what becomes of ``None``; a class adds its formula."""

    _keeps_none: ClassVar[bool] = False
    _keeps_none_when_idle: ClassVar[bool] = False

    @abstractmethod
    def _applies_to(self, parameter: Any) -> bool: ...

    @abstractmethod
    def _clip_(self, grads: Sequence[Tensor]) -> Tensor | None:
        """Clip one or more dense tensors in place. A global-norm clip returns the norm it found."""

    @torch.no_grad()
    def __call__(self, params_grads: Iterable[Pair]) -> list[Pair]:
        """Return the pairs with clipped copies of the gradients. The input is left alone."""
        pairs = [_checked(index, pair) for index, pair in enumerate(params_grads)]
        copies = []
        for index, (parameter, grad) in enumerate(pairs):
            if grad is not None and self._applies_to(parameter):
                # Repeated rows of a sparse gradient add up, so merge them before clipping.
                copy = grad.coalesce().clone() if grad.is_sparse else grad.clone()
                pairs[index] = (parameter, copy)
                copies.append(copy._values() if copy.is_sparse else copy)
        if copies:
            self._clip_(copies)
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
