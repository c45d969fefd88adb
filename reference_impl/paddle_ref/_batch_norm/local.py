"""Batch norm within one process, and arithmetic on moments. The channels are axis 1 throughout."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor


@dataclass(frozen=True)
class Moments:
    """Of each channel over a batch. ``variance`` is the biased one."""

    count: Tensor | int
    mean: Tensor
    variance: Tensor
    enough: Tensor | None = None
    """Whether ``count`` is two or more, if only the device knows."""


class Joint(NamedTuple):
    """What a rank normalizes with: the moments of all ranks, and each rank's number of values."""

    counts: Tensor
    mean: Tensor
    variance: Tensor
    inverse_std: Tensor
    epsilon: float


def values_per_channel(x: Tensor) -> int:
    return x.numel() // x.shape[1]


def other_axes(x: Tensor) -> list[int]:
    return [0, *range(2, x.dim())]


def along_channels(vector: Tensor, x: Tensor) -> Tensor:
    return vector.reshape(-1, *[1] * (x.dim() - 2))


def needs_centring(x: Tensor) -> bool:
    """Whether torch's kernel must be given ``x`` less a constant near each channel's mean.

    When the channels vary fastest in memory, the CPU kernel sums in float32. At mean 1000 and
    spread 0.1 its variance is then several times too large.
    """
    return x.is_cpu and x.dtype == torch.float32 and x.stride(1) == 1


def pool(shares: Tensor, means: Tensor, variances: Tensor) -> tuple[Tensor, Tensor]:
    """The mean and variance of a whole, from a row for each of its parts."""
    mean = (shares * means).sum(0)
    # Spread within the parts plus spread between them. E[x^2] - E[x]^2 would cancel.
    apart = means - mean
    return mean, (shares * variances.addcmul(apart, apart)).sum(0)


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
    pivot = x.detach().mean(other_axes(x)) if needs_centring(x) else None
    if pivot is not None:
        x = x - along_channels(pivot, x)
    # With momentum 1 the kernel leaves the batch's mean and unbiased variance in these.
    mean, variance = torch.zeros_like(weight), torch.zeros_like(weight)
    y = torch.batch_norm(x, weight, bias, mean, variance, True, 1.0, epsilon, x.is_cuda)
    return y, Moments(
        count, mean if pivot is None else mean + pivot, variance * ((count - 1) / count)
    )


def usable(moments: Moments, finite_in: torch.dtype | None) -> Tensor | None:
    """Whether a batch may enter the running statistics; None where that is known to be so.

    With ``finite_in``, the dtype of the statistics, the moments must be finite once cast to it.
    """
    if finite_in is None:
        return moments.enough
    finite = torch.stack([moments.mean, moments.variance]).to(finite_in).isfinite().all()
    return finite if moments.enough is None else finite & moments.enough


@torch.no_grad()
def blend_(
    running: tuple[Tensor, Tensor],
    batch: tuple[Tensor, Tensor],
    keep: Tensor | float,
    usable: Tensor | None,
) -> None:
    """Move running statistics towards the batch's, unless ``usable`` holds False."""
    for old, new in zip(running, batch, strict=True):
        moved = old.to(new.dtype, copy=usable is not None).mul_(keep)
        if isinstance(keep, Tensor):
            moved.addcmul_(new, 1 - keep)
        else:
            moved.add_(new, alpha=1 - keep)
        if moved is not old:
            old.copy_(moved if usable is None else torch.where(usable, moved, old))
