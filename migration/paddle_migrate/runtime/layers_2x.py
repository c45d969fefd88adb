"""Losses, layers and initializers of Paddle 2.x whose numbers have changed."""

from __future__ import annotations

from typing import Any

import paddle
from paddle import Tensor

from .maths import hard_shrink_1x, without_gradient
from .naming import known_as


def as_nonzero(logit: Tensor) -> Tensor:
    """Moves a logit off 0, where Paddle 3's binary cross entropy has a wrong gradient."""
    return logit + without_gradient(paddle.cast(logit == 0, logit.dtype)) * 1e-30


class BCEWithLogitsLoss2x(paddle.nn.BCEWithLogitsLoss):
    """With the right gradient at a logit of 0, as in 2.x."""

    def forward(self, logit: Tensor, label: Tensor) -> Tensor:
        return super().forward(as_nonzero(logit), label)


def cross_entropy_2x(
    input: Tensor,
    label: Tensor,
    weight: Any = None,
    ignore_index: int = -100,
    *args: Any,
    **kwargs: Any,
) -> Tensor:
    """cross_entropy, whose mean leaves out the ignored labels even if ignore_index is negative."""
    if ignore_index < 0 and "int" in str(label.dtype).lower():
        unused = 2**24
        label = paddle.where(label == ignore_index, paddle.full_like(label, unused), label)
        ignore_index = unused
    return paddle.nn.functional.cross_entropy(input, label, weight, ignore_index, *args, **kwargs)


class CrossEntropyLoss2x(paddle.nn.CrossEntropyLoss):
    """Its mean leaves out the ignored labels even if ignore_index is negative."""

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        names = "weight ignore_index reduction soft_label axis use_softmax label_smoothing"
        return cross_entropy_2x(input, label, **{n: getattr(self, n) for n in names.split()})


class Hardshrink2x(paddle.nn.Hardshrink):
    """A value right at the threshold becomes 0 too, as in 2.x."""

    def forward(self, x: Tensor) -> Tensor:
        return hard_shrink_1x(x, self._threshold)


@known_as("GroupNorm")
class GroupNorm2x(paddle.nn.GroupNorm):
    """Given False for an attr, it has a parameter that is not trained, as in 2.x."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, value in (("weight", 1.0), ("bias", 0.0)):
            if getattr(self, name) is None:
                start = paddle.nn.initializer.Constant(value)
                made = self.create_parameter([self._num_channels], None, None, not value, start)
                made.stop_gradient = True
                self.add_parameter(name, made)


class TruncatedNormal2x(paddle.nn.initializer.TruncatedNormal):
    """Cut off at two standard deviations, as in 2.x. Paddle 3 cuts off at -2 and 2."""

    def __init__(self, mean: float = 0.0, std: float = 1.0, name: str | None = None) -> None:
        std = abs(std) or 1e-30  # Paddle 3 would give NaN.
        super().__init__(mean, std, a=mean - 2 * std, b=mean + 2 * std)
