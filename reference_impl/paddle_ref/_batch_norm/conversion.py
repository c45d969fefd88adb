"""Swapping the batch-norm layers of a model for synchronized ones, and back."""

import copy
import weakref
from typing import Any

import torch
from torch.nn import Module
from torch.nn.modules.batchnorm import _BatchNorm

from .layers import BatchNormBase
from .peers import Peers
from .sync_layer import SyncBatchNorm
from .torch_layer import TorchSyncBatchNorm

_TORCH_LAYERS = (
    torch.nn.BatchNorm1d,
    torch.nn.BatchNorm2d,
    torch.nn.BatchNorm3d,
    torch.nn.SyncBatchNorm,
)
# A subclass may define these and still compute what its base class does.
_HARMLESS = {"__init__", "__repr__", "__annotate_func__", "extra_repr", "reset_parameters"}


def convert(
    model: Module, group: Any, check_layers: bool | None, skip_nonfinite: bool | None
) -> Module:
    layers = {
        path: layer
        for path, layer in _named_layers(model)
        if isinstance(layer, BatchNormBase | _BatchNorm)
    }
    plain = {path: old for path, old in layers.items() if not isinstance(old, SyncBatchNorm)}
    if refused := [text for path, old in plain.items() if (text := _refusal(path, old))]:
        raise TypeError(
            f"conversion would lose behaviour, so nothing was changed: {'; '.join(refused)}. "
            "Move that code into a module that holds a plain batch-norm layer"
        )
    new = {}
    for path, old in layers.items():
        if isinstance(old, SyncBatchNorm):
            layer, before = _recast(old, type(old)), old._peers
        else:
            layer = _recast(
                old, TorchSyncBatchNorm if isinstance(old, _BatchNorm) else SyncBatchNorm
            )
            layer._plain_class, layer._skip_nonfinite = type(old), False
            before = Peers(getattr(old, "process_group", None), "", check_layers=False)
        layer._peers = Peers(
            before.group if group is None else group,
            f"SyncBatchNorm {path!r}" if path or not before.layer else before.layer,
            before.check_layers if check_layers is None else check_layers,
        )
        if skip_nonfinite is not None:
            layer._skip_nonfinite = skip_nonfinite
        new[id(old)] = layer
    return _swap(model, new)


def revert(model: Module) -> Module:
    layers = {path: old for path, old in _named_layers(model) if isinstance(old, SyncBatchNorm)}
    if refused := [text for path, old in layers.items() if (text := _refusal(path, old))]:
        raise TypeError(
            f"reverting would lose behaviour, so nothing was changed: {'; '.join(refused)}"
        )
    new = {id(old): _recast(old, old._plain_class) for old in layers.values()}
    for layer in new.values():
        for name in ("_plain_class", "_peers", "_skip_nonfinite"):
            vars(layer).pop(name, None)
    return _swap(model, new)


def _named_layers(model: Module) -> list[tuple[str, Module]]:
    if not isinstance(model, Module):
        raise TypeError(f"layer must be a torch.nn.Module, not a {type(model).__name__}")
    return list(model.named_modules())


def _refusal(path: str, layer: Module) -> str | None:
    """What the layer does that its stock class does not, if anything."""
    mro = type(layer).__mro__
    ours = (cls for cls in mro if cls.__module__.startswith(f"{__package__}."))
    stock = next((cls for cls in mro if cls in _TORCH_LAYERS), None) or next(ours, _BatchNorm)
    own = {
        name
        for cls in mro
        if cls not in stock.__mro__
        for name, value in vars(cls).items()
        if callable(value) or isinstance(value, property | classmethod)
    }
    # The converted layer goes on asking its old class about the rank of the input.
    own -= {*_HARMLESS, "_check_input_dim"}
    own |= {"forward"} & set(vars(layer))
    if not own:
        return None
    shown = "forward" if "forward" in own else min(own)
    return f"layer {path or '(the model itself)'!r}, a {type(layer).__name__}, has its own {shown}"


def _recast(layer: Module, cls: type[Module]) -> Any:
    """A new layer of class ``cls`` with all that ``layer`` holds.

    The tables of hooks are shared, so the handles that users hold still remove them.
    """
    new = cls.__new__(cls)
    vars(new).update(vars(layer))
    vars(new).pop("_compiled_call_impl", None)
    for table in ("_parameters", "_buffers", "_modules", "_non_persistent_buffers_set"):
        vars(new)[table] = copy.copy(vars(layer)[table])
    for hook in new._load_state_dict_pre_hooks.values():
        if hasattr(hook, "module"):
            hook.module = weakref.ref(new)
    return new


def _swap(model: Module, new: dict[int, Module]) -> Module:
    for parent in (*model.modules(), *new.values()):
        # Not named_children(), which skips the second name of a shared layer.
        for name, child in parent._modules.items():
            parent._modules[name] = new.get(id(child), child)
    return new.get(id(model), model)
