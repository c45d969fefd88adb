"""Losses, layers and initializers of Paddle 2.x whose numbers have changed."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from .layers import with_act
from .maths import hard_shrink_1x, without_gradient
from .naming import known_as


def as_nonzero(logit: Tensor) -> Tensor:
    """Moves a logit off 0, where Paddle 3's binary cross entropy has a wrong gradient."""
    return logit + without_gradient(paddle.cast(logit == 0, logit.dtype)) * 1e-30


class BCEWithLogitsLoss2x(paddle.nn.BCEWithLogitsLoss):
    """With the right gradient at a logit of 0, as in 2.x."""

    def forward(self, logit: Tensor, label: Tensor) -> Tensor:
        return super().forward(as_nonzero(logit), label)


def cross_entropy_skipping(
    is_skipped: Any,
    input: Tensor,
    label: Tensor,
    weight: Any = None,
    ignore_index: int = -100,
    *args: Any,
    **kwargs: Any,
) -> Tensor:
    """Today's mean counts the labels that a negative ignore_index names, so give them another."""
    is_smoothed = kwargs.get("label_smoothing", args[4] if len(args) > 4 else 0)
    is_hard = "int" in str(label.dtype).lower() and not is_smoothed
    if ignore_index < 0 and is_skipped(ignore_index) and is_hard:
        unused = 2**24
        label = paddle.where(label == ignore_index, paddle.full_like(label, unused), label)
        ignore_index = unused
    return paddle.nn.functional.cross_entropy(input, label, weight, ignore_index, *args, **kwargs)


def cross_entropy_to_2_3(*args: Any, **kwargs: Any) -> Tensor:
    """As up to Paddle 2.3, its mean leaves out the ignored labels, unless they are -100."""
    return cross_entropy_skipping(lambda index: index != -100, *args, **kwargs)


def cross_entropy_of_2_6(*args: Any, **kwargs: Any) -> Tensor:
    """As on Paddle 2.5 and 2.6, its mean leaves out the ignored labels in dygraph mode."""
    return cross_entropy_skipping(lambda _: paddle.in_dynamic_mode(), *args, **kwargs)


def settings_of_loss(layer: Any) -> Any:
    """Those of a CrossEntropyLoss, as keywords for cross_entropy."""
    names = "weight ignore_index reduction soft_label axis use_softmax label_smoothing"
    return {name: getattr(layer, name) for name in names.split()}


class CrossEntropyLossTo23(paddle.nn.CrossEntropyLoss):
    """The layer of cross_entropy_to_2_3."""

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return cross_entropy_to_2_3(input, label, **settings_of_loss(self))


class CrossEntropyLossOf26(paddle.nn.CrossEntropyLoss):
    """The layer of cross_entropy_of_2_6."""

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return cross_entropy_of_2_6(input, label, **settings_of_loss(self))


class Hardshrink2x(paddle.nn.Hardshrink):
    """A value right at the threshold becomes 0 too, as in 2.x."""

    def forward(self, x: Tensor) -> Tensor:
        return hard_shrink_1x(x, self._threshold)


@known_as("GroupNorm")
class GroupNorm2x(paddle.nn.GroupNorm):
    """Given False for an attr, it has a parameter that is not trained, as in 2.x."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs.update(zip(("weight_attr", "bias_attr", "data_format", "name"), args[3:]))
        super().__init__(*args[:3], **kwargs)
        for name, value in (("weight", 1.0), ("bias", 0.0)):
            if getattr(self, name) is None:
                start = paddle.nn.initializer.Constant(value)
                made = self.create_parameter([self._num_channels], None, None, not value, start)
                made.stop_gradient = True
                setattr(self, name, made)


class TruncatedNormal2x(paddle.nn.initializer.TruncatedNormal):
    """Cut off at two standard deviations, as in 2.x. Paddle 3 cuts off at -2 and 2."""

    def __init__(self, mean: float = 0.0, std: float = 1.0, name: str | None = None) -> None:
        std = abs(std) or 1e-30  # Paddle 3 would give NaN.
        super().__init__(mean, std, a=mean - 2 * std, b=mean + 2 * std)


class OneDimModel(paddle.Model):
    """As up to 2.4, the losses of train_batch() and eval_batch() have shape [1]."""

    _loss_shape: Any = (1,)

    def train_batch(self, *args: Any, **kwargs: Any) -> Any:
        return self._shaped(super().train_batch(*args, **kwargs))

    def eval_batch(self, *args: Any, **kwargs: Any) -> Any:
        return self._shaped(super().eval_batch(*args, **kwargs))

    def _run_one_epoch(self, *args: Any, **kwargs: Any) -> Any:
        self._loss_shape = ()  # Paddle's own loop reads them with float().
        try:
            return super()._run_one_epoch(*args, **kwargs)
        finally:
            self._loss_shape = (1,)

    def _shaped(self, results: Any) -> Any:
        if isinstance(results, tuple):
            return (self._shaped(results[0]), *results[1:])
        are_losses = self._loss is not None and all(np.size(loss) == 1 for loss in results)
        return [np.reshape(loss, self._loss_shape) for loss in results] if are_losses else results


def with_own_act(layer: Any) -> Any:
    """Apply a BatchNorm's leaky_relu after it, with the slope of 2.x. Its own now raises."""
    if layer._act != "leaky_relu":
        return layer
    layer._act = None
    return with_act(layer, "leaky_relu")


def stop_zero_rates(layer: Any) -> Any:
    """As up to 2.5, a batch norm's weight or bias gets no gradient if its learning rate is 0."""
    is_old = isinstance(layer, paddle.nn.BatchNorm)  # It went by the weight's rate for both.
    for parameter in (layer.weight, layer.bias) if not is_old or layer._use_global_stats else ():
        ruling = layer.weight if is_old else parameter
        if ruling is not None and ruling.optimize_attr["learning_rate"] == 0:
            parameter.stop_gradient = True
    return layer
