"""Swapping the batch-norm layers of a model for synchronized ones, and back."""

import copy
import functools
import inspect
import weakref
from collections.abc import Iterable, Mapping
from types import FunctionType, MethodType
from typing import Any, NamedTuple

import torch
from torch.nn import Module
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.modules.lazy import LazyModuleMixin
from torch.nn.utils.parametrize import is_parametrized

from .layers import BatchNorm1D, BatchNorm2D, BatchNorm3D, BatchNormBase, BatchNormND
from .peers import Peers
from .subclasses import synchronized_class

_Chosen = str | Module | type[Module]
Skip = _Chosen | Iterable[_Chosen]

_STOCK = (
    *(BatchNorm1D, BatchNorm2D, BatchNorm3D, BatchNormND),
    *(torch.nn.BatchNorm1d, torch.nn.BatchNorm2d, torch.nn.BatchNorm3d, torch.nn.SyncBatchNorm),
    _BatchNorm,
)
_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")
# A subclass may define these and still compute what its base class does.
_HARMLESS = {"__init__", "__repr__", "__annotate_func__", "extra_repr", "reset_parameters"}


class Classes(NamedTuple):
    """What layers are converted to. The second is a subclass of the first."""

    for_paddle: type[Module]
    for_torch: type[Module]


class Options(NamedTuple):
    """None keeps what a layer has."""

    group: Any
    check_layers: bool | None
    skip_nonfinite: bool | None


def convert(model: Module, classes: Classes, options: Options, skip: Skip) -> Module:
    found = _layers(model)
    skipped = _skipped(model, skip)
    layers = {path: old for path, old in found.items() if id(old) not in skipped}
    plain = {path: old for path, old in layers.items() if not isinstance(old, classes.for_paddle)}
    _refuse("convert", plain, {path: _obstacle(old, skipped) for path, old in plain.items()})
    new = {}
    for path, old in layers.items():
        if path in plain:
            layer = _recast(old, _class_for(type(old), classes))
            layer._plain_class, layer._skip_nonfinite = type(old), False
            before = Peers(getattr(old, "process_group", None), "", check_layers=False)
        else:
            layer = _recast(old, type(old))
            before = layer._peers
        layer._peers = Peers(
            before.group if options.group is None else options.group,
            f"SyncBatchNorm {path!r}" if path or not before.layer else before.layer,
            before.check_layers if options.check_layers is None else options.check_layers,
        )
        if options.skip_nonfinite is not None:
            layer._skip_nonfinite = options.skip_nonfinite
        new[id(old)] = layer
    return _swap(model, new)


def revert(model: Module, classes: Classes) -> Module:
    layers: dict[str, Any] = {
        path: old for path, old in _layers(model).items() if isinstance(old, classes.for_paddle)
    }
    reasons = {}
    for path, old in layers.items():
        if "forward" in vars(old):
            reasons[path] = "has its own forward, set on the object"
        elif is_parametrized(old):
            reasons[path] = "has a parametrization"
        elif "_plain_class" not in vars(old) and (
            own := _own_method(type(old), classes.for_paddle)
        ):
            reasons[path] = f"has its own {own}, and no plain class to go back to"
    _refuse("revert", layers, reasons)
    new = {id(old): _recast(old, old._plain_class) for old in layers.values()}
    for layer in new.values():
        for name in ("_plain_class", "_peers", "_skip_nonfinite"):
            vars(layer).pop(name, None)
    return _swap(model, new)


def _layers(model: Module) -> dict[str, Module]:
    if not isinstance(model, Module):
        raise TypeError(f"layer must be a torch.nn.Module, not a {type(model).__name__}")
    return {
        path: layer
        for path, layer in model.named_modules()
        if isinstance(layer, BatchNormBase | _BatchNorm)
    }


def _skipped(model: Module, skip: Skip) -> set[int]:
    """The ids of the chosen modules, and of all that they hold."""
    everything = dict(model.named_modules(remove_duplicate=False))
    chosen: list[Module] = []
    for entry in [skip] if isinstance(skip, str | Module | type) else skip:
        if isinstance(entry, type) and issubclass(entry, Module):
            chosen += [module for module in everything.values() if isinstance(module, entry)]
        elif isinstance(entry, str) and entry in everything:
            chosen.append(everything[entry])
        elif isinstance(entry, Module) and any(entry is m for m in everything.values()):
            chosen.append(entry)
        else:
            shown = f"a {type(entry).__name__}" if isinstance(entry, Module) else repr(entry)
            raise ValueError(
                f"skip holds {shown}, which is not in the model; "
                "give paths from named_modules(), modules, or their classes"
            )
    return {id(module) for top in chosen for module in top.modules()}


def _class_for(plain: type, classes: Classes) -> type[Module]:
    sync: type = classes.for_torch if issubclass(plain, _BatchNorm) else classes.for_paddle
    # DistributedDataParallel refuses a torch.nn.SyncBatchNorm on a CPU, so avoid being one.
    only_torchs = issubclass(plain, torch.nn.SyncBatchNorm) and not _own_method(
        plain, torch.nn.SyncBatchNorm
    )
    return sync if plain in _STOCK or only_torchs else synchronized_class(plain, sync)


def _own_method(cls: type[Module], base: type[Module]) -> str | None:
    """One thing that ``cls`` does and ``base`` does not, if there is any."""
    own = {
        name
        for ancestor in cls.__mro__
        if ancestor not in base.__mro__
        for name, value in vars(ancestor).items()
        if callable(value) or isinstance(value, property | classmethod)
    }
    # The converted layer goes on asking its old class about the rank of the input.
    own -= {*_HARMLESS, "_check_input_dim"}
    return "forward" if "forward" in own else min(own, default=None)


def _obstacle(layer: Module, skipped: set[int]) -> str | None:
    if "forward" in vars(layer):
        return "has its own forward, set on the object"
    if is_parametrized(layer):
        return "has a parametrization"
    stock = next((cls for cls in type(layer).__mro__ if cls in _STOCK), BatchNormBase)
    if _own_method(type(layer), stock):
        for name, value in vars(layer).items():
            if any(held is layer for held in _held_by(value)):
                return f"keeps in {name} a function that would go on using the old object"
        if any(vars(cls).get("__slots__") for cls in type(layer).__mro__):
            return "has __slots__"
    if isinstance(layer, LazyModuleMixin) and hasattr(layer, "_initialize_hook"):
        return "has not run yet"
    if any(isinstance(inner, _BatchNorm) and id(inner) in skipped for inner in layer.modules()):
        return "holds a skipped layer, whose calls of batch_norm would be taken for its own"
    return None


def _held_by(function: object) -> list[object]:
    """What a partial, or a function that was defined inside a method, has captured."""
    if isinstance(function, functools.partial):
        own = getattr(function.func, "__self__", None)
        return [own, *function.args, *function.keywords.values(), *_held_by(function.func)]
    if not isinstance(function, FunctionType):
        return []
    return [*inspect.getclosurevars(function).nonlocals.values(), *(function.__defaults__ or ())]


def _refuse(verb: str, layers: dict[str, Any], reasons: Mapping[str, str | None]) -> None:
    refused = [path for path, reason in reasons.items() if reason]
    if refused:
        first, others = refused[0], len(refused) - 1
        raise TypeError(
            f"cannot {verb} the model, so nothing was changed: layer "
            f"{first or '(the model itself)'!r}, a {type(layers[first]).__name__}, {reasons[first]}"
            + (f" (and {others} more)" if others else "")
            + ("; leave such layers out with skip=[...]" if verb == "convert" else "")
        )


def _recast(layer: Module, cls: type[Module]) -> Any:
    """A new layer of class ``cls`` with all that ``layer`` holds.

    The tables of hooks are shared, so the handles that users hold still remove them.
    """
    new = object.__new__(cls)
    vars(new).update(vars(layer))
    vars(new).pop("_compiled_call_impl", None)
    for table in ("_parameters", "_buffers", "_modules", "_non_persistent_buffers_set"):
        vars(new)[table] = copy.copy(vars(layer)[table])
    for hook in new._load_state_dict_pre_hooks.values():
        if hasattr(hook, "module"):
            hook.module = weakref.ref(new)
    # A method that the layer keeps as an attribute or a hook would go on reading the old object.
    for held in (vars(new), *(table for name, table in vars(new).items() if name in _HOOKS)):
        for key, value in held.items():
            if isinstance(value, MethodType) and value.__self__ is layer:
                name = value.__name__
                is_current = getattr(type(layer), name, None) is value.__func__
                held[key] = getattr(new, name) if is_current else MethodType(value.__func__, new)
    return new


def _swap(model: Module, new: dict[int, Module]) -> Module:
    for parent in (*model.modules(), *new.values()):
        # Not named_children(), which skips the second name of a shared layer.
        for name, child in parent._modules.items():
            parent._modules[name] = new.get(id(child), child)
    return new.get(id(model), model)
