"""L2 norms that stay exact for huge, tiny and very many values."""

import math
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from .._precision import widest_float

_CHUNK = 1 << 19


def joint_norm(tensors: Sequence[Tensor]) -> Tensor:
    """The L2 norm of all the values together: 0-d, on the device of the first tensor."""
    device = tensors[0].device
    wide = widest_float(device)
    parts = [_chunk_norm(chunk).to(device, wide) for t in tensors for chunk in _chunks(t)]
    if not parts:
        return torch.zeros((), dtype=wide, device=device)
    return _rescaled_norm(torch.stack(parts))


def _chunks(tensor: Tensor) -> Iterator[Tensor]:
    if tensor.numel():
        yield from tensor.reshape(-1).split(_CHUNK)


def _chunk_norm(chunk: Tensor) -> Tensor:
    return _rescaled_norm(chunk.to(widest_float(chunk.device)))


def _rescaled_norm(values: Tensor) -> Tensor:
    """Divide by the largest magnitude first, so that no square overflows or underflows."""
    largest = torch.linalg.vector_norm(values, math.inf)
    unit = torch.where(largest.isfinite() & (largest > 0), largest, 1.0)
    norm: Tensor = torch.linalg.vector_norm(values / unit)
    return norm * unit
