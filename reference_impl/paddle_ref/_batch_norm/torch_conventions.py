"""Synchronized batch norm as torch has it: momentum weighs the new value; the variance is unbiased.

``layer`` is a converted one. These are functions, so no name in a user's subclass can hide them.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.modules.batchnorm import _BatchNorm

from .._precision import at_least_float32
from . import local, synchronized, tracing


def forward(layer: Any, x: Tensor) -> Tensor:
    if tracing.is_symbolic(x):
        state = (layer.weight, layer.bias, layer.running_mean, layer.running_var)
        running = None if layer.training or layer.running_mean is None else state
        return tracing.record(layer, x, running, layer.eps, 1)
    layer._check_input_dim(x)
    if not (layer.training and has_a_batch(layer, x)):
        return _BatchNorm.forward(layer, x)
    y, moments = normalize_batch(layer, x, layer.num_features, layer.weight, layer.bias, layer.eps)
    if layer.track_running_stats and layer.running_mean is not None:
        statistics = (layer.running_mean, layer.running_var)
        track_(layer, statistics, moments, layer.momentum, layer.num_batches_tracked)
    return y


def has_a_batch(layer: Any, x: Tensor) -> bool:
    """If not, torch's own code is left to refuse the lone value, or to pass the empty input."""
    return bool(layer._peers.exist() or x.numel() > x.shape[1])


def normalize_batch(
    layer: Any, x: Tensor, channels: int, weight: Tensor | None, bias: Tensor | None, eps: float
) -> tuple[Tensor, local.Moments]:
    if x.shape[1] != channels:
        raise ValueError(
            f"{layer._peers.layer} expects {channels} channels on axis 1, "
            f"got input of shape {tuple(x.shape)}"
        )
    dtype = at_least_float32(x.dtype)
    weight = x.new_ones(channels, dtype=dtype) if weight is None else weight.to(dtype)
    bias = x.new_zeros(channels, dtype=dtype) if bias is None else bias.to(dtype)
    if layer._peers.exist():
        return synchronized.normalize_batch(x, weight, bias, eps, layer._peers)
    return local.normalize_batch(x, weight, bias, eps)


@torch.no_grad()
def track_(
    layer: Any,
    running: tuple[Tensor, Tensor],
    moments: local.Moments,
    momentum: float | None,
    batches: Any = None,
) -> None:
    """Count the batch in ``batches``, if given. A momentum of None weighs all batches alike."""
    usable = local.usable(moments, running[0].dtype if layer._skip_nonfinite else None)
    if batches is not None:
        batches.add_(1 if usable is None else usable)
    share = 1 / batches.to(moments.mean.dtype) if momentum is None else momentum
    unbiased = moments.variance + moments.variance / (moments.count - 1)
    local.blend_(running, (moments.mean, unbiased), 1 - share, usable)
