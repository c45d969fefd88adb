"""CPU tensors of one dtype, handed to compiled loops as a table of addresses."""

import functools
from collections.abc import Sequence
from importlib.util import find_spec
from types import ModuleType
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from . import norms

# By dtype: what stands for it in the loops, and what they compute in.
_KINDS: dict[torch.dtype, tuple[Any, Any]] = {
    torch.float64: (np.float64, np.float64),
    torch.float32: (np.float32, np.float32),
    torch.bfloat16: (np.uint16, np.float32),
    torch.float16: (np.int16, np.float32),
}


@functools.cache
def _kernels() -> ModuleType | None:
    """Imported on first use, because importing Numba takes a while."""
    if find_spec("numba") is None:
        return None
    from . import kernels

    return kernels


class Compiled:
    def __init__(self, tensors: Sequence[Tensor], kernels: ModuleType) -> None:
        self._tensors, self._kernels = tensors, kernels
        stored, self._arithmetic = _KINDS[tensors[0].dtype]
        addresses = np.fromiter(map(Tensor.data_ptr, tensors), np.int64, len(tensors))
        sizes = np.fromiter(map(Tensor.numel, tensors), np.int64, len(tensors))
        if sizes[addresses == 0].any():
            raise RuntimeError("a tensor has no memory")
        self._table = addresses, sizes, np.empty(0, stored)

    @classmethod
    def of(cls, tensors: Sequence[Tensor]) -> Self | None:
        """None unless each is a plain block of memory, and nobody is tracing torch's operations."""
        dtype = tensors[0].dtype
        if not norms.on_host(tensors[0]) or dtype not in _KINDS or _is_traced():
            return None
        if (kernels := _kernels()) is None or (dtype == torch.float16 and not kernels.HAS_FLOAT16):
            return None
        if not all(map(Tensor.is_contiguous, tensors)) and not all(map(_has_no_gaps, tensors)):
            return None
        try:
            return cls(tensors, kernels)
        except RuntimeError:  # A wrapper of torch.func, say, or a tensor whose storage was freed.
            return None

    def norm(self) -> Tensor:
        each = self._kernels.norms(*self._table)
        whole = self._kernels.norms(np.array([each.ctypes.data]), np.array([each.size]), each[:0])
        return torch.from_numpy(whole.reshape(()))

    def norms(self) -> Tensor:
        return torch.from_numpy(self._kernels.norms(*self._table))

    def scale_(self, factors: Tensor) -> None:
        each = np.full(len(self._tensors), factors.numpy(force=True), self._arithmetic)
        each[np.isnan(each)] = np.nan  # The plain NaN, which rounding to bfloat16 keeps.
        self._kernels.scale(*self._table, each)
        torch.autograd.graph.increment_version(self._tensors)

    def clamp_(self, low: float, high: float) -> None:
        self._kernels.clamp(*self._table, np.array([low, high], self._arithmetic))
        torch.autograd.graph.increment_version(self._tensors)


def _is_traced() -> bool:
    return bool(torch._C._len_torch_dispatch_stack() or torch.jit.is_tracing())


def _has_no_gaps(tensor: Tensor) -> bool:
    return tensor.is_contiguous() or norms.in_memory_order(tensor).is_contiguous()
