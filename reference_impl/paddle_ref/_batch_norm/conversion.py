"""Swapping the batch-norm layers of a model."""

import copy

from torch.nn import Module

from .layers import BatchNormBase


def convert(model: Module, sync: type[Module]) -> Module:
    if not isinstance(model, Module):
        raise TypeError(f"layer must be a torch.nn.Module, not a {type(model).__name__}")
    layers = [m for m in model.modules() if isinstance(m, BatchNormBase)]
    new = {id(layer): _recast(layer, sync) for layer in layers}
    for parent in (*model.modules(), *new.values()):
        # Not named_children(), which skips the second name of a shared layer.
        for name, child in parent._modules.items():
            parent._modules[name] = new.get(id(child), child)
    return new.get(id(model), model)


def _recast(layer: Module, cls: type[Module]) -> Module:
    """A new layer of class ``cls`` with everything that ``layer`` holds."""
    new = cls.__new__(cls)
    vars(new).update(vars(layer))
    for table in ("_parameters", "_buffers", "_modules", "_non_persistent_buffers_set"):
        vars(new)[table] = copy.copy(vars(layer)[table])
    return new
