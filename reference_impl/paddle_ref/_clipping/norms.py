"""L2 norms that stay accurate for huge, tiny and very many values."""

import math
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from .._precision import at_least_float32, widest_float

# The float32 norm of 512 values is good to 6e-7, even if all are equal.
# Longer sums are made in float64.
_ROW = 512
# Tensors below this size are joined, since a call costs more than the copy.
_SMALL = 1 << 13
# The most values that are copied at a time.
_CHUNK = 1 << 19
# Above this norm, the squares that float32 lost to underflow cannot matter.
_NO_UNDERFLOW = 1e-10


def on_host(tensor: Tensor) -> bool:
    """Whether its value can be read for free. Fake tensors are a subclass, and have none."""
    return tensor.is_cpu and type(tensor) is Tensor and not torch.compiler.is_compiling()


def norm_of_alike(tensors: Sequence[Tensor]) -> Tensor:
    """The joint norm of tensors of one dtype and device, 0-d and in the widest float."""
    first = tensors[0]
    wide = widest_float(first.device)
    if on_host(first):
        norm = _quick_norm(tensors)
        if _NO_UNDERFLOW < norm.item() < math.inf:
            return norm
    elif wide == torch.float64 != first.dtype:
        # float64 holds the square of any narrower float.
        return _plain_norm(torch.stack(torch._foreach_norm(list(tensors), 2, dtype=wide)))
    chunks = (chunk for t in tensors if t.numel() for chunk in _flat(t).split(_CHUNK))
    parts = [rescaled_norm(chunk.to(wide)) for chunk in chunks]
    return combined(parts) if parts else first.new_zeros((), dtype=wide)


def combined(norms: Sequence[Tensor]) -> Tensor:
    """The norm of some 0-d norms, on the device of the first."""
    if len(norms) == 1:
        return norms[0]
    return rescaled_norm(torch.stack([norm.to(norms[0]) for norm in norms]))


def rescaled_norm(values: Tensor) -> Tensor:
    """Divide by the largest magnitude first, so that no square overflows or underflows."""
    largest = values.abs().max()
    unit = torch.where(largest.isfinite() & (largest > 0), largest, 1.0)
    return _plain_norm(values / unit) * unit


def _plain_norm(values: Tensor) -> Tensor:
    norm: Tensor = torch.linalg.vector_norm(values, dtype=widest_float(values.device))
    return norm


def _quick_norm(tensors: Sequence[Tensor]) -> Tensor:
    """One pass at memory speed. Its squares may overflow or underflow."""
    parts = []
    for vector in _vectors(tensors):
        if rest := vector.numel() % _ROW:
            parts.append(vector[:rest])
            vector = vector[rest:]
        parts.append(torch.linalg.vector_norm(vector.view(-1, _ROW), dim=1))
    return _plain_norm(torch.cat(parts))


def _vectors(tensors: Sequence[Tensor]) -> Iterator[Tensor]:
    """All the values, as a few long vectors of at least float32."""
    dtype = at_least_float32(tensors[0].dtype)
    sizes = list(map(Tensor.numel, tensors))
    small, largest = tensors, max(sizes)
    if largest >= _SMALL:
        small = [tensor for tensor, size in zip(tensors, sizes, strict=True) if size < _SMALL]
        for large in (_flat(t) for t, size in zip(tensors, sizes, strict=True) if size >= _SMALL):
            if large.dtype == dtype:
                yield large
            else:
                yield from (chunk.to(dtype) for chunk in large.split(_CHUNK))
    at_a_time = _CHUNK // max(1, min(largest, _SMALL))
    for start in range(0, len(small), at_a_time):
        yield _joined(list(small[start : start + at_a_time])).to(dtype)


def _joined(tensors: list[Tensor]) -> Tensor:
    try:
        return _flat(torch.cat(tensors))  # Far cheaper than flattening each, if the shapes fit.
    except RuntimeError:
        return torch.cat(list(map(Tensor.flatten, tensors)))


def _flat(tensor: Tensor) -> Tensor:
    """In memory order, so that a transposed or channels-last tensor is not copied."""
    if not tensor.is_contiguous():
        tensor = tensor.permute(sorted(range(tensor.ndim), key=tensor.stride, reverse=True))
    return tensor.flatten()
