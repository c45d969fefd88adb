"""Which optimizer takes the real step, when one holds another."""

import gc
import sys
from collections.abc import Iterator, Mapping
from types import MethodType
from typing import Any

import torch
from torch.optim import Optimizer

# Each of these calls its inner optimizer's step() once for each real step, with all the gradients.
# They are known by their step(), so that a subclass with a step() of its own is not.
_PASSING_ON = {
    ("accelerate", "AcceleratedOptimizer.step"): "optimizer",
    ("lightning", "LightningOptimizer.step"): "optimizer",
    ("pytorch_lightning", "LightningOptimizer.step"): "optimizer",
    ("lightning", "_FabricOptimizer.step"): "optimizer",
    ("lightning_fabric", "_FabricOptimizer.step"): "optimizer",
    ("torch", "PostLocalSGDOptimizer.step"): "optim",
}
# Its inner optimizer has only this rank's share of the parameters, so the clip stays outside.
_ZERO = ("torch", "ZeroRedundancyOptimizer.step")
_BY_HAND = "call paddle_ref.clip_grads_(parameters, clip) before each real step, after unscaling"


def stepping_optimizer(optimizer: Any) -> Optimizer:
    """The one whose ``step()`` runs once for each update, and sees every gradient."""
    while inner := _PASSING_ON.get(_step_of(type(optimizer))):
        optimizer = getattr(optimizer, inner)
    held = dict(_held_by(optimizer))
    if _ZERO in map(_step_of, type(optimizer).__mro__):
        if optimizer._overlap_with_ddp:
            raise TypeError(
                "with overlap_with_ddp=True, ZeroRedundancyOptimizer steps during backward, "
                "before all the gradients exist; pass overlap_with_ddp=False"
            )
        stepping_optimizer(optimizer.optim)
    elif held or (isinstance(optimizer, Optimizer) and not _owns_its_groups(optimizer)):
        raise TypeError(
            f"{type(optimizer).__name__} wraps another optimizer, and paddle_ref cannot tell when "
            "it takes a real step, or whether the gradients are still scaled then; "
            + _way_round(optimizer, held)
        )
    if not isinstance(optimizer, Optimizer):
        raise TypeError(f"optimizer must be a torch optimizer, not a {type(optimizer).__name__}")
    if isinstance(optimizer, torch.optim.LBFGS):
        raise TypeError(
            "LBFGS estimates curvature from exact gradients, and clipped ones make it diverge; "
            "use line_search_fn='strong_wolfe' in place of a clip"
        )
    return optimizer


def refuse_inner_of_zero(optimizer: Optimizer) -> None:
    """Nothing in it shows that it has a share only, so its owner is searched for."""
    module = sys.modules.get("torch.distributed.optim.zero_redundancy_optimizer")
    if module is None or not torch.distributed.is_initialized():
        return
    for owner in gc.get_objects():
        is_zero = type.__subclasscheck__(module.ZeroRedundancyOptimizer, type(owner))
        if is_zero and vars(owner).get("optim") is optimizer and owner.world_size > 1:
            raise TypeError(
                "this optimizer has only one rank's share of a ZeroRedundancyOptimizer's "
                "parameters; attach the clip to the ZeroRedundancyOptimizer itself"
            )


def _step_of(cls: type) -> tuple[str, str]:
    step = getattr(cls, "step", None)
    package = (getattr(step, "__module__", None) or "").partition(".")[0]
    return package, getattr(step, "__qualname__", "")


def _held_by(holder: object) -> Iterator[tuple[str, Optimizer]]:
    """The other optimizers among its attributes: alone, in a container, or as a bound method."""
    for name, value in getattr(holder, "__dict__", {}).items():
        places = {name: value}
        if isinstance(value, list | tuple | set | Mapping):
            items = value.values() if isinstance(value, Mapping) else value
            places = {f"{name}[{index}]": item for index, item in enumerate(items)}
        elif isinstance(value, MethodType):
            places = {f"{name}.__self__": value.__self__}
        for place, item in places.items():
            if isinstance(item, Optimizer) and item is not holder:
                yield place, item


def _owns_its_groups(optimizer: Optimizer) -> bool:
    """A wrapper that hides its inner optimizer still has to fetch the groups from it."""
    groups = getattr(optimizer, "param_groups", None)
    return groups is not None and any(value is groups for value in vars(optimizer).values())


def _way_round(wrapper: object, held: dict[str, Optimizer]) -> str:
    """An inner optimizer with only some of the parameters would take the norm of only those."""
    for place, inner in held.items():
        if place.isidentifier() and _parameter_ids(inner) == _parameter_ids(wrapper):
            return f"attach the clip to the inner one, optimizer.{place}, or {_BY_HAND}"
    return _BY_HAND


def _parameter_ids(optimizer: object) -> set[int]:
    return {id(p) for group in getattr(optimizer, "param_groups", ()) for p in group["params"]}
