"""Gradients of any dtype, device, layout and sharding, sorted for work in bulk."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

import torch
from torch import Tensor
from torch.utils._foreach_utils import _group_tensors_by_device_and_dtype

from . import norms, sharding
from .compiled import Compiled
from .foreach import Foreach
from .sharding import Sharding

# float32 cannot hold a factor much below this, so a smaller one is applied in two steps.
_TINY = 2.0**-100


class Group:
    """Tensors of one dtype, device and sharding."""

    def __init__(self, tensors: list[Tensor], spread: Sharding, plain: bool) -> None:
        """``plain`` says that none is of a subclass."""
        self._dtype, self.spread = tensors[0].dtype, spread
        if not self._dtype.is_floating_point:
            raise TypeError(f"only real floating-point gradients can be clipped, not {self._dtype}")
        compiled = Compiled.of(tensors) if plain else None
        if compiled is None and set(map(attrgetter("layout"), tensors)) != {torch.strided}:
            tensors = list(map(_values, tensors))
            compiled = Compiled.of(tensors) if plain else None
        self.may_repeat = compiled is None and _may_repeat(tensors, plain)
        self._tensors, self._work = tensors, compiled or Foreach(tensors)

    def local_norm(self) -> Tensor:
        return self._work.norm()

    def norms(self) -> Tensor:
        """The L2 norm of each tensor, over all its shards."""
        return sharding.across_ranks(self._work.norms(), self.spread)

    def scale_(self, factors: Tensor) -> None:
        """By a 0-d factor, or by one for each tensor."""
        if norms.on_host(factors):
            lowest = factors.min().item()
            if lowest == 1 and factors.ndim == 0:
                return
            if not lowest >= _TINY and (tiny := (factors > 0) & (factors < _TINY)).any():
                first = torch.ones_like(factors).masked_fill(tiny, _TINY)
                self._work.scale_(first)
                factors = factors / first
        self._work.scale_(factors)

    def clamp_(self, low: float, high: float) -> None:
        bounds = _representable(low, self._dtype), _representable(high, self._dtype)
        # A lazily negated view holds the opposite values, and vmap has no rule for foreach.
        if not torch.compiler.is_compiling() and (
            (low != -high and any(map(Tensor.is_neg, self._tensors)))
            or torch._C._are_functorch_transforms_active()
        ):
            for tensor in self._tensors:
                tensor.clamp_(*bounds)
        else:
            self._work.clamp_(*bounds)


class Gradients:
    """A view: its methods change the given tensors."""

    def __init__(self, grads: Iterable[Tensor | None]) -> None:
        self._grads: list[Any] = list(grads)
        # With thousands of tensors, Python loops are the cost, so the usual case has none.
        kinds = set(map(type, self._grads))
        if type(None) in kinds:
            self._grads = [grad for grad in self._grads if grad is not None]
        plain = kinds - {type(None)} == {Tensor}
        by_sharding: dict[Sharding, list[Tensor]] = {None: self._grads} if plain else {}
        for grad, spread in () if plain else map(sharding.local_part, self._grads):
            by_sharding.setdefault(spread, []).append(grad)
        self.groups = [
            Group(tensors, spread, plain or set(map(type, tensors)) == {Tensor})
            for spread, own in by_sharding.items()
            for tensors in _by_dtype_and_device(own)
        ]

    def norm(self) -> Tensor:
        """The L2 norm of all values together: 0-d, on the device of one of them."""
        by_sharding = defaultdict(list)
        for group in self.groups:
            by_sharding[group.spread].append(group.local_norm())
        parts = [sharding.across_ranks(norms.combined(n), s) for s, n in by_sharding.items()]
        return norms.combined(parts) if parts else torch.zeros((), dtype=torch.float64)

    def scale_(self, factor: Tensor) -> None:
        for group in self.groups:
            group.scale_(factor)

    def clamp_(self, low: float, high: float) -> None:
        for group in self.groups:
            group.clamp_(low, high)


def gradients_of(parameters: list[Tensor]) -> Gradients:
    """Each parameter's once. One that shares its gradient's memory with another is given a copy."""
    grads = Gradients([parameter.grad for parameter in parameters])
    if not any(group.may_repeat for group in grads.groups):
        return grads
    parameters, seen = each_once(parameters), set()
    for parameter in parameters:
        if (grad := parameter.grad) is not None:
            # autograd.grad gives two parameters one tensor if the model adds them together.
            if (place := _place(grad)) in seen:
                parameter.grad = grad.clone()
            seen.add(place)
    return Gradients([parameter.grad for parameter in parameters])


def each_once(parameters: list[Tensor]) -> list[Tensor]:
    """A tied weight that is listed twice must not be counted or scaled twice."""
    return list({id(parameter): parameter for parameter in parameters}.values())


def _may_repeat(tensors: list[Tensor], plain: bool) -> bool:
    if plain and not torch.compiler.is_compiling():
        with contextlib.suppress(RuntimeError):  # A wrapper of torch.func has no address.
            return len(set(map(Tensor.data_ptr, tensors))) < len(tensors)
    return len(set(map(id, tensors))) < len(tensors)


def _place(grad: Tensor) -> tuple[object, int]:
    if type(grad) is Tensor and not torch.compiler.is_compiling():
        with contextlib.suppress(RuntimeError):
            if address := grad.data_ptr():
                return grad.device, address
    return None, id(grad)


def _by_dtype_and_device(tensors: list[Any]) -> list[list[Any]]:
    """In the same order on every rank, which the collectives rely on."""
    groups = _group_tensors_by_device_and_dtype([tensors])
    return [groups[key][0][0] for key in sorted(groups, key=lambda key: (str(key[1]), str(key[0])))]


def _values(grad: Tensor) -> Tensor:
    if grad.is_sparse and not grad.is_coalesced():
        grad.copy_(grad.coalesce())  # Repeated rows add up, so they are merged before clipping.
    return grad if grad.layout is torch.strided else grad.values()


def _representable(bound: float, dtype: torch.dtype) -> float:
    """torch refuses a finite bound that the dtype cannot hold, such as 1e5 for float16."""
    largest = torch.finfo(dtype).max
    return bound if abs(bound) == math.inf else max(-largest, min(bound, largest))
