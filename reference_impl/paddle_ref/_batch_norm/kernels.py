"""The passes that synchronized batch norm makes over a rank's values, on any device.

``cuda_kernels`` has the same functions. The channels are axis 1, and no input is empty.
"""

from typing import Any

import torch
from torch import Tensor

from .._fast import compiled_loops, is_traced
from .._precision import at_least_float32
from . import local
from .local import Joint, along_channels

_BLOCK = 2**18
"""About how many values one thread can go over again without leaving its cache."""


def mean_and_variance(x: Tensor) -> tuple[Tensor, Tensor]:
    dtype = at_least_float32(x.dtype)
    if not _runs_on_cpu(x):
        variance, mean = torch.var_mean(x.to(dtype), local.other_axes(x), correction=0)
        return mean, variance
    if loops := _loops_for(x):
        mean, variance = map(torch.from_numpy, loops.mean_and_variance(_rows(x)))
        return mean, variance
    if x.dtype == torch.float32:
        return _in_centred_blocks(x)
    # Without running statistics in float32, the kernel rounds its results to half precision.
    unused = x.new_zeros((2, x.shape[1]), dtype=dtype)
    return torch.batch_norm_update_stats(x, unused[0], unused[1], 0.0)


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
    # The inverse is 0 where the variance has overflowed, and so then is d_weight.
    inverse_std = joint.inverse_std.to(joint.counts.dtype).clamp(min=torch.finfo(weight.dtype).tiny)
    sums = torch.stack([d_bias, d_weight / inverse_std])
    return d_weight, d_bias, sums


def input_gradient(dy: Tensor, x: Tensor, weight: Tensor, joint: Joint, sums: Tensor) -> Tensor:
    # dx = gain * (dy - mean(dy) - xhat * mean(dy * xhat)), with the means over all ranks.
    gain = weight * joint.inverse_std
    offset, slope = sums * gain / -joint.counts.sum()
    offset, slope = offset.to(weight.dtype), (slope * joint.inverse_std).to(weight.dtype)
    if loops := _loops_for(x, dy):
        dx, vectors = torch.empty_like(x), (gain, joint.mean, slope * joint.inverse_std, offset)
        loops.combine(*map(_rows, (dx, dy, x)), *(vector.numpy(force=True) for vector in vectors))
        return dx
    gain = along_channels(gain, x)
    if x.dtype == weight.dtype or not _runs_on_cpu(x):
        return normalize(x, slope, offset, joint).addcmul_(dy, gain)
    # Given mixed dtypes, a CPU operation would first copy the whole of each operand to float32.
    dx = torch.empty_like(x)
    for x_part, dy_part, dx_part in zip(_blocks(x), _blocks(dy), _blocks(dx), strict=True):
        dx_part.copy_(
            normalize(x_part.float(), slope, offset, joint).addcmul_(dy_part.float(), gain)
        )
    return dx


def _runs_on_cpu(x: Tensor) -> bool:
    """Under a compiler the shapes may vary, and it arranges the loops by itself."""
    return x.is_cpu and not torch.compiler.is_compiling()


def _loops_for(*tensors: Tensor) -> Any:
    """``row_loops``, for large float32 tensors with the channels last, if Numba is installed."""
    # The loops have one thread, which is what torchrun gives a rank, and no tracer can see them.
    if not _runs_on_cpu(tensors[0]) or tensors[0].numel() < _BLOCK or torch.get_num_threads() > 1:
        return None
    if is_traced():
        return None
    suitable = (
        type(x) is Tensor and x.dtype == torch.float32 and x.movedim(1, -1).is_contiguous()
        for x in tensors
    )
    return _row_loops() if all(suitable) else None


def _row_loops() -> Any:
    return compiled_loops("_batch_norm.row_loops")


def _rows(x: Tensor) -> Any:
    return x.detach().movedim(1, -1).view(-1, x.shape[1]).numpy()


def _blocks(x: Tensor) -> tuple[Tensor, ...]:
    samples = _BLOCK * torch.get_num_threads() * len(x) // x.numel()
    return torch.split(x, max(samples, 1))


def _in_centred_blocks(x: Tensor) -> tuple[Tensor, Tensor]:
    """Keeps the variance under a large mean, at the cost of one read of ``x`` and no copy."""
    as_rows = local.needs_centring(x)
    if as_rows:
        x = x.movedim(1, -1).flatten(0, -2)
    axes, blocks, found = local.other_axes(x), _blocks(x), []
    pivot = blocks[0].mean(axes, keepdim=True)
    for block in blocks:
        centred = block - pivot
        if as_rows:
            found.append(torch.batch_norm_update_stats(centred, None, None, 0.0))
        else:  # For this layout the native kernel is not vectorized.
            mean = centred.mean(axes, keepdim=True)
            found.append((mean.flatten(), centred.sub_(mean).square_().mean(axes)))
        del centred  # So that the next block gets the same memory, which is in the cache.
    means, variances = (torch.stack(each).double() for each in zip(*found, strict=True))
    shares = means.new_tensor([[len(block) / len(x)] for block in blocks])
    mean, variance = local.pool(shares, means, variances)
    return mean + pivot.flatten(), variance
