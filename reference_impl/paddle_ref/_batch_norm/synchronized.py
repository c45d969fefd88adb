"""Batch norm over the ranks of a process group: one collective forward, and one backward."""

from typing import Any

import torch
from torch import Tensor

from .._precision import widest_float
from . import local
from .local import Moments, along_channels
from .peers import Peers


def normalize_batch(
    x: Tensor, weight: Tensor, bias: Tensor, epsilon: float, peers: Peers
) -> tuple[Tensor, Moments]:
    """Normalize with the moments of all ranks' values together. Every rank must call this."""
    moments = _joint_moments(x.detach(), peers)
    y: Tensor = _Normalize.apply(x, weight, bias, moments, epsilon, peers)  # type: ignore[no-untyped-call]
    return y, moments


def _joint_moments(x: Tensor, peers: Peers) -> Moments:
    channels, count = x.shape[1], local.values_per_channel(x)
    mine = x.new_zeros((3, channels), dtype=widest_float(x.device))
    if count:
        centred, pivot = local.recentre(x)
        mine[0].fill_(count)
        mine[1], mine[2] = local.mean_and_variance(centred)
        mine[1] += pivot
    counts, means, variances = peers.gather(mine).unbind(1)
    total = counts[:, 0].sum()
    shares = counts / total.clamp(min=1)
    mean = (shares * means).sum(0)
    # Spread within the ranks plus spread between them. E[x^2] - E[x]^2 would cancel.
    variance = (shares * (variances + (means - mean).square())).sum(0)
    return Moments(total, mean, variance)


class _Normalize(torch.autograd.Function):
    """Normalizes with given moments, and differentiates through them."""

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        weight: Tensor,
        bias: Tensor,
        moments: Moments,
        epsilon: float,
        peers: Peers,
    ) -> Tensor:
        mean, variance = moments.mean.to(weight.dtype), moments.variance.to(weight.dtype)
        ctx.save_for_backward(x, weight, mean, variance, moments.count)
        ctx.epsilon, ctx.peers = epsilon, peers
        return local.normalize_with(x, weight, bias, mean, variance, epsilon)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, mean, variance, count = ctx.saved_tensors
        inverse_std = (variance + ctx.epsilon).rsqrt()
        if x.numel():
            _, d_weight, d_bias = torch.ops.aten.native_batch_norm_backward(
                dy, x, weight, None, None, mean, inverse_std, True, ctx.epsilon, [False, True, True]
            )
        else:
            d_weight, d_bias = torch.zeros_like(weight), torch.zeros_like(weight)

        # Even when this rank's input needs no gradient: another rank's may, and it is waiting.
        sums = torch.stack([d_weight, d_bias]).to(count.dtype)
        ctx.peers.sum_(sums)
        if not ctx.needs_input_grad[0]:
            return None, d_weight, d_bias, None, None, None

        # dx = gain * (dy - mean(dy) - xhat * mean(dy * xhat)), with the means over all ranks.
        gain = weight * inverse_std
        slope, offset = (-gain * sums / count.clamp(min=1)).to(weight.dtype)
        dx = local.normalize_with(x, slope, offset, mean, variance, ctx.epsilon)
        dx.addcmul_(dy, along_channels(gain, x))
        return dx, d_weight, d_bias, None, None, None
