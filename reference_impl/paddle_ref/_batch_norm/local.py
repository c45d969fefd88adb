"""Batch norm within one process. The channels are axis 1 throughout."""

from dataclasses import dataclass

import torch
from torch import Tensor

from .._precision import at_least_float32


@dataclass(frozen=True)
class Moments:
    """Of each channel over a batch. ``variance`` is the biased one."""

    count: Tensor | int
    mean: Tensor
    variance: Tensor


def values_per_channel(x: Tensor) -> int:
    return x.numel() // x.shape[1]


def other_axes(x: Tensor) -> list[int]:
    return [0, *range(2, x.dim())]


def along_channels(vector: Tensor, x: Tensor) -> Tensor:
    return vector.reshape(-1, *[1] * (x.dim() - 2))


def recentre(x: Tensor) -> tuple[Tensor, Tensor | float]:
    """``x`` less a constant per channel, and that constant, where torch's kernel needs it.

    When the channels vary fastest in memory, the CPU kernel sums in float32. At mean 1000 and
    spread 0.1 its variance is then several times too large.
    """
    if x.is_cpu and x.dtype == torch.float32 and x.stride(1) == 1:
        pivot = x.detach().mean(other_axes(x))
        return x - along_channels(pivot, x), pivot
    return x, 0.0


def mean_and_variance(x: Tensor) -> tuple[Tensor, Tensor]:
    if x.is_cpu or x.is_cuda:  # Only these have the native kernel, which is three times as fast.
        return torch.batch_norm_update_stats(x, None, None, 0.0)
    variance, mean = torch.var_mean(x.to(at_least_float32(x.dtype)), other_axes(x), correction=0)
    return mean, variance


def normalize_with(
    x: Tensor, weight: Tensor, bias: Tensor, mean: Tensor, variance: Tensor, epsilon: float
) -> Tensor:
    # Not torch.nn.functional.batch_norm, which refuses the epsilon of 0 that Paddle accepts.
    return torch.batch_norm(x, weight, bias, mean, variance, False, 0.0, epsilon, x.is_cuda)


def normalize_batch(
    x: Tensor, weight: Tensor, bias: Tensor, epsilon: float
) -> tuple[Tensor, Moments]:
    """Normalize with the batch's own moments. Needs two or more values per channel."""
    count = values_per_channel(x)
    x, pivot = recentre(x)
    # With momentum 1 the kernel leaves the batch's mean and unbiased variance in these.
    mean, variance = torch.zeros_like(weight), torch.zeros_like(weight)
    y = torch.batch_norm(x, weight, bias, mean, variance, True, 1.0, epsilon, x.is_cuda)
    return y, Moments(count, mean + pivot, variance * ((count - 1) / count))


@torch.no_grad()
def blend_(
    running: tuple[Tensor, Tensor],
    batch: tuple[Tensor, Tensor],
    keep: Tensor | float,
    usable: Tensor | None,
) -> None:
    """Move running statistics towards the batch's, unless ``usable`` holds False."""
    for old, new in zip(running, batch, strict=True):
        moved = old.to(new.dtype) * keep + new * (1 - keep)
        old.copy_(moved if usable is None else torch.where(usable, moved, old))
