"""CPU tensors of one dtype, handed to compiled loops as a table of addresses."""

import itertools
from collections.abc import Sequence
from types import ModuleType
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from .._fast import compiled_loops, is_traced
from . import norms
from .threads import share

# By dtype: what stands for it in the loops, and what they compute in.
_KINDS: dict[torch.dtype, tuple[Any, Any]] = {
    torch.float64: (np.float64, np.float64),
    torch.float32: (np.float32, np.float32),
    torch.bfloat16: (np.uint16, np.float32),
    torch.float16: (np.int16, np.float32),
}


def _kernels() -> Any:
    return compiled_loops("_clipping.kernels")


class Compiled:
    def __init__(self, tensors: Sequence[Tensor], kernels: ModuleType) -> None:
        self._tensors, self._kernels = tensors, kernels
        stored, self._arithmetic = _KINDS[tensors[0].dtype]
        self._kind = np.empty(0, stored)
        addresses = np.fromiter(map(Tensor.data_ptr, tensors), np.int64, len(tensors))
        sizes = np.fromiter(map(Tensor.numel, tensors), np.int64, len(tensors))
        ordered = np.sort(addresses[sizes > 0])
        if 0 in ordered[:1] or (ordered[1:] == ordered[:-1]).any():
            raise RuntimeError("a tensor has no memory of its own")
        table = kernels.in_pieces(addresses, sizes, self._kind.itemsize)
        self._addresses, self._sizes, self._counts, ends = table
        self._batches = list(itertools.starmap(slice, itertools.pairwise([0, *ends.tolist()])))

    @classmethod
    def of(cls, tensors: Sequence[Tensor]) -> Self | None:
        """None unless each is a plain block of memory, and nobody is tracing torch's operations."""
        dtype = tensors[0].dtype
        if not norms.on_host(tensors[0]) or dtype not in _KINDS or is_traced():
            return None
        if (kernels := _kernels()) is None or (dtype == torch.float16 and not kernels.HAS_FLOAT16):
            return None
        try:
            dense = all(map(Tensor.is_contiguous, tensors)) or all(map(_has_no_gaps, tensors))
            return cls(tensors, kernels) if dense else None
        except RuntimeError:  # One is sparse, is listed twice, or is a wrapper of torch.func.
            return None

    def norm(self) -> Tensor:
        return self._joined(np.array([len(self._sizes)])).squeeze()

    def norms(self) -> Tensor:
        return self._joined(self._counts)

    def scale_(self, factors: Tensor) -> None:
        each = np.full(len(self._tensors), factors.numpy(force=True), self._arithmetic)
        each[np.isnan(each)] = np.nan  # The plain NaN, which rounding to bfloat16 keeps.
        # Backwards, because what the norms read last is still in the cache.
        self._run(self._kernels.scale, each.repeat(self._counts), self._batches[::-1])
        torch.autograd.graph.increment_version(self._tensors)

    def clamp_(self, low: float, high: float) -> None:
        bounds = np.empty((len(self._sizes), 2), self._arithmetic)
        bounds[:] = low, high
        self._run(self._kernels.clamp, bounds, self._batches)
        torch.autograd.graph.increment_version(self._tensors)

    def _joined(self, counts: Any) -> Tensor:
        """The norm of each run of that many pieces."""
        of_pieces = np.empty(len(self._sizes))
        self._run(self._kernels.norms, of_pieces, self._batches)
        return torch.from_numpy(self._kernels.joined(of_pieces, counts))

    def _run(self, kernel: Any, by_piece: Any, batches: Sequence[slice]) -> None:
        addresses, sizes, kind = self._addresses, self._sizes, self._kind
        share(lambda own: kernel(addresses[own], sizes[own], kind, by_piece[own]), batches)


def _has_no_gaps(tensor: Tensor) -> bool:
    return tensor.is_contiguous() or norms.in_memory_order(tensor).is_contiguous()
