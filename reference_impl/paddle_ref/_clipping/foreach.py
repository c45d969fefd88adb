"""Tensors of one dtype and device, worked on by torch's foreach operations.

Off the host, the number of operations does not grow with the number of tensors, and no value is
read.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from .._precision import at_least_float32, widest_float
from . import norms

# The float32 norm of 512 values is good to 6e-7, even if all are equal.
_ROW = 512
# From this size, a CPU tensor is worth calls of its own.
_LARGE = 1 << 13
# The most values that are copied at a time.
_CHUNK = 1 << 19


class Foreach:
    def __init__(self, tensors: Sequence[Tensor]) -> None:
        self._tensors = list(tensors)
        self._dtype, self._device = tensors[0].dtype, tensors[0].device
        self._wide = widest_float(self._device)
        self._on_host = norms.on_host(tensors[0])

    def norm(self) -> Tensor:
        if self._on_host:
            return norms.rescaled_norm(self.norms())
        if self._dtype == self._wide:
            return _norm_by_rescaling(self._tensors, jointly=True)
        return norms.plain_norm(self.norms())

    def norms(self) -> Tensor:
        if self._on_host:
            return self._norms_on_host()
        if self._dtype == self._wide:
            return _norm_by_rescaling(self._tensors, jointly=False)
        # The wider float holds the square of any narrower one.
        return torch.stack(torch._foreach_norm(self._tensors, 2, dtype=self._wide))

    def scale_(self, factors: Tensor) -> None:
        """By one factor, or by one for each. In half precision, a factor needs more digits."""
        if self._on_host:
            _scale_on_host(self._tensors, factors)
        elif factors.ndim:
            # With an axis of its own, a factor is not first rounded to the tensor's dtype.
            each = factors.to(self._device, at_least_float32(self._dtype)).split(1)
            torch._foreach_mul_([t if t.ndim else t[None] for t in self._tensors], each)
        elif self._dtype == torch.float16 and self._device.type in ("cpu", "cuda"):
            # GradScaler's kernel multiplies in float32. float16 cannot hold a small factor.
            factor = factors.to(self._device, torch.float32)
            unused = torch.zeros_like(factor)
            torch._amp_foreach_non_finite_check_and_unscale_(self._tensors, unused, factor)
        else:
            dtype = torch.float32 if self._dtype == torch.float16 else self._dtype
            torch._foreach_mul_(self._tensors, factors.to(self._device, dtype))

    def clamp_(self, low: float, high: float) -> None:
        torch._foreach_clamp_min_(self._tensors, low)
        torch._foreach_clamp_max_(self._tensors, high)

    def _norms_on_host(self) -> Tensor:
        """A CPU's foreach norm copies each tensor to a wider dtype, or else drifts in long sums."""
        short, sizes = self._tensors, list(map(Tensor.numel, self._tensors))
        if max(sizes) >= _LARGE:
            short = list(map(_shortened, short))
            sizes = list(map(Tensor.numel, short))
        at_a_time = max(1, _CHUNK // 4 // max(1, *sizes))
        parts = (slice(start, start + at_a_time) for start in range(0, len(short), at_a_time))
        found = torch.cat([_sums_of_squares(short[part], sizes[part]) for part in parts]).sqrt()
        # Outside these bounds, a square may have underflowed or overflowed.
        lowest = 1e-140 if self._dtype == torch.float64 else 1e-10
        for index in ((found < lowest) | (found == math.inf)).nonzero().flatten().tolist():
            found[index] = _careful_norm(self._tensors[index])
        return found


def _sums_of_squares(tensors: list[Tensor], sizes: list[int]) -> Tensor:
    """Joined, since a call costs more than the copy."""
    vectors = tensors if set(map(Tensor.dim, tensors)) == {1} else map(Tensor.flatten, tensors)
    squares = torch.cat(list(vectors)).double().square_()
    return torch.segment_reduce(
        squares, "sum", lengths=torch.tensor(sizes, device="cpu"), unsafe=True
    )


def _scale_on_host(tensors: list[Tensor], factors: Tensor) -> None:
    # On a CPU, a 0-d factor keeps its digits whatever the tensor's dtype.
    factors = factors.to("cpu", at_least_float32(tensors[0].dtype))
    torch._foreach_mul_(tensors, factors.unbind() if factors.ndim else factors)


def _shortened(tensor: Tensor) -> Tensor:
    """A long tensor as a single value of the same norm, by way of the norms of its rows."""
    if tensor.numel() < _LARGE:
        return tensor
    flat = norms.in_memory_order(tensor).flatten()
    dtype, rest = at_least_float32(flat.dtype), flat.numel() % _ROW
    rows = (flat[rest:] if rest else flat).view(-1, _ROW)
    chunks = [rows] if dtype == flat.dtype else rows.split(_CHUNK // _ROW)
    parts = [torch.linalg.vector_norm(chunk, dim=1, dtype=dtype) for chunk in chunks]
    joined = torch.cat([flat[:rest], *parts]) if rest or parts[1:] else parts[0]
    norm: Tensor = torch.linalg.vector_norm(joined, dim=0, keepdim=True, dtype=torch.float64)
    return norm


def _careful_norm(tensor: Tensor) -> Tensor | float:
    if not tensor.any():
        return 0.0
    chunks = norms.in_memory_order(tensor).flatten().split(_CHUNK)
    return norms.combined([norms.rescaled_norm(chunk.double()) for chunk in chunks])


def _norm_by_rescaling(tensors: list[Tensor], jointly: bool) -> Tensor:
    """Where there is no wider float: scale by a power of two, which is exact, and scale back."""
    if not all(map(Tensor.numel, tensors)):
        zero = tensors[0].new_zeros(1)  # An empty tensor has no largest element.
        tensors = [tensor if tensor.numel() else zero for tensor in tensors]
    largest = torch.stack(torch._foreach_norm(tensors, math.inf))
    largest = largest.max() if jointly else largest
    most = 1 / torch.finfo(largest.dtype).tiny
    units = (largest.frexp().mantissa / largest).nan_to_num(nan=1, posinf=most)
    each = units if jointly else units.unbind()
    torch._foreach_mul_(tensors, each)
    found = torch.stack(torch._foreach_norm(tensors))
    torch._foreach_div_(tensors, each)
    return (norms.plain_norm(found) if jointly else found) / units
