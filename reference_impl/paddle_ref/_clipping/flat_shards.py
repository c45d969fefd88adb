"""Parameters of ``FullyShardedDataParallel``, whose shards are plain tensors."""

import gc
import sys
import weakref
from collections.abc import Sequence
from itertools import repeat
from typing import Any

import torch.distributed as dist
from torch.utils.weak import WeakIdKeyDictionary

# FSDP marks its flat parameters and the original ones, on every rank, even where a shard is empty.
_MARK = "_fsdp_flattened"
_handles = WeakIdKeyDictionary()


def refuse_flat_shards(parameters: Sequence[Any], *, per_tensor: bool = False) -> None:
    """Raise unless a norm of these parameters' gradients would be that of the whole tensors.

    ``per_tensor`` says that each gradient is to have a norm of its own.
    """
    module = sys.modules.get("torch.distributed.fsdp._flat_param")
    if module is None or not dist.is_initialized():
        return
    if not any(map(hasattr, parameters, repeat(_MARK))):
        return
    for parameter in parameters:
        if not hasattr(parameter, _MARK):
            continue
        handle = _handle_of(parameter, module.FlatParamHandle)
        if handle is None or not _has_whole_gradients(handle):
            raise ValueError(
                "FullyShardedDataParallel leaves each rank a piece of these gradients, so their "
                "norm would be wrong. Shard with torch.distributed.fsdp.fully_shard instead, or "
                "call the wrapped model's own model.clip_grad_norm_(limit) before each step"
            )
        if per_tensor and parameter is handle.flat_param and parameter._num_params > 1:
            raise ValueError(
                "FullyShardedDataParallel has joined several parameters into one, so they cannot "
                "each be clipped by their own norm. Pass it use_orig_params=True, or use "
                "torch.distributed.fsdp.fully_shard instead"
            )


def _handle_of(parameter: Any, handle_class: type[Any]) -> Any:
    """A parameter has no link to the handle that shards it, so the handles are searched, once."""
    if parameter not in _handles:
        for handle in gc.get_objects():
            if type(handle) is handle_class and hasattr(handle, "flat_param"):
                flat = handle.flat_param
                for managed in (flat, *(flat._params or ()), *(flat._shared_params or ())):
                    _handles[managed] = weakref.ref(handle)
    return _handles[parameter]() if parameter in _handles else None


def _has_whole_gradients(handle: Any) -> bool:
    if not handle.uses_sharded_strategy or handle.world_size == 1:
        return True
    flat = handle.flat_param
    return handle._training_state.name == "SUMMON_FULL_PARAMS" and (
        flat.grad is None or flat.grad.shape == flat._unpadded_unsharded_size != flat._sharded_size
    )
