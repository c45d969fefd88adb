"""Gradients of any dtype, device, layout and sharding, sorted for work in bulk."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter

import torch
from torch import Tensor

from . import norms, sharding
from .sharding import Sharding


class Gradients:
    """A view: its methods change the given tensors."""

    def __init__(self, grads: Iterable[Tensor]) -> None:
        self._grads = list(grads)
        self._groups: dict[tuple[torch.dtype, torch.device, Sharding], list[Tensor]] = {}
        if _all_alike(self._grads):
            self._groups[self._grads[0].dtype, self._grads[0].device, None] = self._grads
        else:
            for grad, spread in map(sharding.local_part, self._grads):
                self._groups.setdefault((grad.dtype, grad.device, spread), []).append(_values(grad))
        for dtype, _, _ in self._groups:
            if not dtype.is_floating_point:
                raise TypeError(f"only real floating-point gradients can be clipped, not {dtype}")

    def one_by_one(self) -> Iterator["Gradients"]:
        return (Gradients([grad]) for grad in self._grads)

    def norm(self) -> Tensor:
        """The L2 norm of all values together: 0-d, on the device of one of them."""
        by_sharding = defaultdict(list)
        for (_, _, spread), group in self._groups.items():
            by_sharding[spread].append(norms.norm_of_alike(group))
        parts = [sharding.across_ranks(norms.combined(n), s) for s, n in by_sharding.items()]
        return norms.combined(parts) if parts else torch.zeros((), dtype=torch.float64)

    def scale_(self, factor: Tensor) -> None:
        known = factor.item() if norms.on_host(factor) else None
        if known == 1:
            return
        for (dtype, device, _), group in self._groups.items():
            info = torch.finfo(dtype)
            if info.bits < 32 or (known and known < info.tiny):
                # With dimensions of its own, a factor is not first rounded to the gradient's dtype.
                precise = factor.to(device, torch.float32 if known and known > 1e-30 else None)
                for grad in group:
                    grad.mul_(precise.reshape([1] * grad.ndim))
            elif dtype == torch.float32 and norms.on_host(group[0]):
                # GradScaler's kernel multiplies with a third less overhead per tensor than mul_.
                # Backwards, because what the norm read last is still in the cache.
                unused = group[0].new_zeros(())
                torch._amp_foreach_non_finite_check_and_unscale_(
                    group[::-1], unused, factor.to(device, dtype)
                )
            else:
                torch._foreach_mul_(group, factor.to(device, dtype))

    def clamp_(self, low: float, high: float) -> None:
        for (dtype, _, _), group in self._groups.items():
            bounds = _representable(low, dtype), _representable(high, dtype)
            for grad in group:
                grad.clamp_(*bounds)


def _all_alike(grads: list[Tensor]) -> bool:
    """The usual case, told apart in bulk: with thousands of tensors, Python loops are the cost."""

    def kinds(attribute: str) -> set[object]:
        return set(map(attrgetter(attribute), grads))

    return (
        set(map(type, grads)) == {Tensor}
        and grads[0].layout is torch.strided
        and not any(map(attrgetter("is_sparse"), grads))
        and len(kinds("dtype")) == 1
        and (all(map(attrgetter("is_cpu"), grads)) or len(kinds("device")) == 1)
    )


def _values(grad: Tensor) -> Tensor:
    if grad.is_sparse and not grad.is_coalesced():
        grad.copy_(grad.coalesce())  # Repeated rows add up, so they are merged before clipping.
    return grad if grad.layout is torch.strided else grad.values()


def _representable(bound: float, dtype: torch.dtype) -> float:
    """torch refuses a finite bound that the dtype cannot hold, such as 1e5 for float16."""
    largest = torch.finfo(dtype).max
    return bound if math.isinf(bound) else max(-largest, min(bound, largest))
