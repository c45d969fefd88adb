"""Batch norm over the ranks of a process group: one collective forward, and one backward."""

import functools
from typing import Any

import torch
from torch import Tensor

from .._precision import widest_float
from . import cuda_kernels, higher_order, kernels, local
from .local import Joint, Moments
from .peers import Peers


def normalize_batch(
    x: Tensor, weight: Tensor, bias: Tensor, epsilon: float, peers: Peers
) -> tuple[Tensor, Moments]:
    """Normalize with the moments of all ranks' values together. Every rank must call this."""
    # On CUDA the moments stay in the dtype of the kernels: each cast would be one more launch.
    dtype = weight.dtype if _on_cuda(x) else widest_float(x.device)
    counts, moments = _joint_moments(x.detach(), dtype, peers)
    mean, variance = moments.mean.to(weight.dtype), moments.variance.to(weight.dtype)
    y: Tensor = _Normalize.apply(x, weight, bias, counts, mean, variance, epsilon, peers)  # type: ignore[no-untyped-call]
    if torch.compiler.is_compiling():
        y = higher_order.first_order_only(y)
    return y, moments


def _on_cuda(x: Tensor) -> bool:
    return x.is_cuda


def _kernels(x: Tensor) -> Any:
    """Both kinds exchange the same numbers, since one rank may be compiled and another not."""
    # The fused operations cannot be traced, and a compiler fuses the plain ones by itself.
    return cuda_kernels if _on_cuda(x) and not torch.compiler.is_compiling() else kernels


def _joint_moments(x: Tensor, dtype: torch.dtype, peers: Peers) -> tuple[Tensor, Moments]:
    """How many values each rank has, and the moments of them all."""
    channels, count = x.shape[1], local.values_per_channel(x)
    if count:
        own = _kernels(x).mean_and_variance(x)
        mine = torch.stack([x.new_full((channels,), count, dtype=dtype), *own])
    else:
        mine = x.new_zeros((3, channels), dtype=dtype)
    everyone = peers.gather(mine)
    counts = everyone[:, 0, :1]
    total = counts.sum()
    shares = counts / (total if count else total.clamp(min=1))
    mean, variance = local.pool(shares, everyone[:, 1], everyone[:, 2])
    return counts, Moments(total, mean, variance, None if count > 1 else total > 1)


class _Normalize(torch.autograd.Function):
    """Normalizes with given moments, and differentiates through them."""

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        weight: Tensor,
        bias: Tensor,
        counts: Tensor,
        mean: Tensor,
        variance: Tensor,
        epsilon: float,
        peers: Peers,
    ) -> Tensor:
        inverse_std = (variance + epsilon).rsqrt()
        ctx.save_for_backward(x, weight, counts, mean, variance, inverse_std)
        ctx.epsilon, ctx.peers = epsilon, peers
        if not x.numel():
            return torch.empty_like(x)
        joint = Joint(counts, mean, variance, inverse_std, epsilon)
        y: Tensor = _kernels(x).normalize(x, weight, bias, joint)
        return y

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, counts, mean, variance, inverse_std = ctx.saved_tensors
        joint = Joint(counts, mean, variance, inverse_std, ctx.epsilon)
        if torch.is_grad_enabled():  # create_graph=True
            quickly = functools.partial(_gradients, joint, ctx.peers, True)
            found = higher_order.gradients(quickly, joint, ctx.peers, dy, x, weight)
        else:
            found = _gradients(joint, ctx.peers, ctx.needs_input_grad[0], dy, x, weight)
        return *found, None, None, None, None, None


def _gradients(
    joint: Joint, peers: Peers, needs_dx: bool, dy: Tensor, x: Tensor, weight: Tensor
) -> tuple[Any, ...]:
    """Of the input, the weight and the bias."""
    # The collective runs even when this rank has no use for it: another rank may be waiting.
    if not x.numel():
        peers.sum_(joint.counts.new_zeros((2, x.shape[1])))
        return torch.zeros_like(x), torch.zeros_like(weight), torch.zeros_like(weight)
    d_weight, d_bias, sums = _kernels(x).sum_gradients(dy, x, weight, joint)
    peers.sum_(sums)
    dx = _kernels(x).input_gradient(dy, x, weight, joint, sums) if needs_dx else None
    return dx, d_weight, d_bias
