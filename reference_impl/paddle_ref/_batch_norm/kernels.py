"""The passes that synchronized batch norm makes over a rank's values, on any device.

``cuda_kernels`` has the same functions. The channels are axis 1, and no input is empty.
"""

import torch
from torch import Tensor

from .._precision import at_least_float32
from . import local
from .local import Joint, along_channels

_BLOCK = 2**19
"""How many values one thread can centre and read again without leaving its cache."""


def mean_and_variance(x: Tensor) -> tuple[Tensor, Tensor]:
    dtype = at_least_float32(x.dtype)
    # The native kernel is three times as fast, but has no rule for shapes that may vary.
    if not x.is_cpu or torch.compiler.is_compiling():
        variance, mean = torch.var_mean(x.to(dtype), local.other_axes(x), correction=0)
        return mean, variance
    if local.needs_centring(x):
        return _in_centred_blocks(x.movedim(1, -1).flatten(0, -2))
    # Without running statistics in float32, it rounds its results to the dtype of the input.
    unused = x.new_zeros((2, x.shape[1]), dtype=dtype)
    return torch.batch_norm_update_stats(x, unused[0], unused[1], 0.0)


def _in_centred_blocks(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Centring all rows at once would cost a copy of them, and a third of the layer's time."""
    blocks = rows.split(max(_BLOCK * torch.get_num_threads() // rows.shape[1], 256))
    pivot = blocks[0].mean(0)
    found = [torch.batch_norm_update_stats(block - pivot, None, None, 0.0) for block in blocks]
    means, variances = (torch.stack(each).double() for each in zip(*found, strict=True))
    shares = means.new_tensor([[len(block) / len(rows)] for block in blocks])
    mean, variance = local.pool(shares, means, variances)
    return mean + pivot, variance


def normalize(x: Tensor, weight: Tensor, bias: Tensor, joint: Joint) -> Tensor:
    return local.normalize_with(x, weight, bias, joint.mean, joint.variance, joint.epsilon)


def sum_gradients(
    dy: Tensor, x: Tensor, weight: Tensor, joint: Joint
) -> tuple[Tensor, Tensor, Tensor]:
    """This rank's gradients of the weight and the bias, and its sums of dy and dy * (x - mean)."""
    wanted = [False, True, True]
    _, d_weight, d_bias = torch.ops.aten.native_batch_norm_backward(
        dy, x, weight, None, None, joint.mean, joint.inverse_std, True, joint.epsilon, wanted
    )
    sums = torch.stack([d_bias, d_weight / joint.inverse_std.to(joint.counts.dtype)])
    return d_weight, d_bias, sums


def input_gradient(dy: Tensor, x: Tensor, weight: Tensor, joint: Joint, sums: Tensor) -> Tensor:
    # dx = gain * (dy - mean(dy) - xhat * mean(dy * xhat)), with the means over all ranks.
    gain = weight * joint.inverse_std
    offset, slope = sums * gain / -joint.counts.sum()
    offset, slope = offset.to(weight.dtype), (slope * joint.inverse_std).to(weight.dtype)
    return normalize(x, slope, offset, joint).addcmul_(dy, along_channels(gain, x))
