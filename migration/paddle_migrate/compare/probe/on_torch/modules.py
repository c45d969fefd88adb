"""PyTorch's tensors, modules and loaders."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from ..eager import Eager
from ..patching import Around, find, wrap
from ..places import here, is_users
from ..session import Session
from ..weights import Weight
from .layout import STATISTICS, View, views


def _of_a_norm(module: Any, is_statistic: bool) -> dict[str, Any]:
    """The momentum is given as Paddle counts it: the weight of the old value."""
    own = getattr(module, "__dict__", {})
    epsilon = own.get("_epsilon", own.get("eps"))
    found: dict[str, Any] = {"epsilon": epsilon} if isinstance(epsilon, float) else {}
    if is_statistic and "_momentum" in own:
        found["momentum"] = float(own["_momentum"])
    elif is_statistic and "momentum" in own:
        # None asks for the plain mean of all batches, which in the end keeps the old value whole.
        found.update(momentum=1 - (own["momentum"] or 0.0), is_unbiased=True)
    return found


def _uncompiled(original: Any, model: Any = None, *args: Any, **kwargs: Any) -> Any:
    return (lambda found: found) if model is None else model


class Torch(Eager):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.torch = find("torch")
        # By a tensor's id: itself, its module and name, its place in order of creation, its line.
        self.registered: dict[int, tuple[Any, Any, str, int, list[str]]] = {}
        self.views: dict[int, tuple[str, View]] = {}

    def watch(self) -> None:
        journal, torch = self.journal, self.torch
        modules = torch.nn.modules.module
        modules.register_module_parameter_registration_hook(self.registering)
        modules.register_module_buffer_registration_hook(self.registering)
        wrap(journal, torch.nn.Module, "__call__", self.call)
        wrap(journal, torch.nn.Module, "__setstate__", self.copying)
        wrap(journal, torch.Tensor, "backward", self.backward)
        wrap(journal, torch.autograd, "backward", self.backward)
        wrap(journal, torch.utils.data.dataloader._BaseDataLoaderIter, "__next__", self.next_batch)
        for name in ("tensor", "as_tensor", "from_numpy"):
            wrap(journal, torch, name, self.data)
        wrap(journal, torch, "load", self.session.checkpoints.reading)
        keep = self.session.files.keep
        self.session.files.before(torch, "save", lambda obj=None, f=None, *_, **__: keep(f))
        self.session.files.before(torch.jit, "save", lambda m=None, f=None, *_, **__: keep(f))
        # A compiled model would be compiled along with the probe.
        wrap(journal, torch, "compile", _uncompiled)
        wrap(journal, torch.jit, "script", _uncompiled)
        if self.tracer.is_wanted:
            wrap(journal, torch.nn.Module, "__init__", self.session.making)
            self.trace_operators()

    def trace_operators(self) -> None:
        def run(_: Any, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            if not self.journal.listening or function.__name__ == "backward":
                return function(*args, **kwargs or {})
            is_property = function.__name__ == "__get__"
            name = (function.__self__ if is_property else function).__name__.strip("_")
            return self.operator(name, lambda: function(*args, **kwargs or {}), (args, kwargs))

        base = self.torch.overrides.TorchFunctionMode
        type("Tracing", (base,), {"__torch_function__": run})().__enter__()

    def is_tensor(self, value: Any) -> bool:
        return isinstance(value, self.torch.Tensor)

    def array(self, tensor: Any) -> Any:
        if tensor.is_meta or tensor.is_nested or tensor.is_complex() or tensor.is_quantized:
            return None
        tensor = tensor.detach().to_dense()
        if tensor.dtype == self.torch.bfloat16:
            tensor = tensor.float()
        return np.array(tensor.contiguous().cpu().numpy())

    def needs_gradient(self, tensor: Any) -> bool:
        return bool(tensor.requires_grad)

    def gradient(self, parameter: Any, weight: Weight) -> Any:
        return self.part_of(parameter.grad, weight)

    def part_of(self, tensor: Any, weight: Weight) -> Any:
        return (
            None if tensor is None else self.array(self.views[weight.index][1](tensor.to_dense()))
        )

    def write(self, tensor: Any, view: View, value: Any) -> None:
        target = view(tensor.data)
        target.copy_(self.torch.as_tensor(np.ascontiguousarray(value)).reshape(target.shape))

    def set_gradient(self, parameter: Any, weight: Weight, value: Any) -> bool:
        if not parameter.grad.is_sparse:
            self.write(parameter.grad, self.views[weight.index][1], value)
        return not parameter.grad.is_sparse

    def own_parameters(self, layer: Any) -> list[Any]:
        owners = layer.modules() if self.is_one_operator(layer) else [layer]
        return [t for m in owners for t in (*m._parameters.values(), *m._buffers.values())]

    def is_one_operator(self, layer: Any) -> bool:
        is_torchs = type(layer).forward.__module__.startswith(("torch.nn.", "paddle_ref."))
        is_attention = isinstance(layer, self.torch.nn.MultiheadAttention)
        return is_torchs and (not layer._modules or is_attention)

    def mode(self, layer: Any) -> tuple[bool, bool]:
        return bool(layer.training), bool(self.torch.is_grad_enabled())

    def registering(self, module: Any, name: str, tensor: Any) -> None:
        is_weight = isinstance(tensor, self.torch.nn.Parameter) or name in STATISTICS
        # A tied weight belongs to the embedding, which Paddle does not transpose.
        is_new = id(tensor) not in self.registered or isinstance(module, self.torch.nn.Embedding)
        if tensor is not None and is_weight and is_new:
            self.registered[id(tensor)] = tensor, module, name, len(self.registered), here()

    def copying(self, original: Around, module: Any, state: Any) -> None:
        """``deepcopy`` and ``torch.load`` make modules without registering anything."""
        original(module, state)
        for name, tensor in (*module._parameters.items(), *module._buffers.items()):
            self.registering(module, name, tensor)

    def adopt(self, tensor: Any, module: Any = None, name: str = "") -> list[Weight]:
        if id(tensor) in self.known:
            return self.known[id(tensor)][1]
        if self.torch.nn.parameter.is_lazy(tensor) or tensor.is_meta:
            return []
        # A bare tensor was never registered, and neither was a buffer that has changed device.
        if id(tensor) not in self.registered:
            self.registered[id(tensor)] = tensor, module, name, len(self.registered), []
        _, module, name, rank, made = self.registered[id(tensor)]
        is_statistic = name in STATISTICS
        weights = []
        for part, view in views(module, name).items():

            def read(view: View = view) -> Any:
                return self.array(view(tensor))

            def write(value: Any, view: View = view) -> None:
                self.write(tensor, view, value)

            facts = {"rank": rank, "made": made, **_of_a_norm(module, is_statistic)}
            weight = self.weights.add(
                read,
                write,
                framework="torch",
                name=f"param_{rank}",
                trainable=not is_statistic,
                **facts,
            )
            self.views[weight.index] = part, view
            weights.append(weight)
        self.known[id(tensor)] = tensor, weights
        return weights

    def survey(self, layer: Any) -> list[Weight]:
        found = {}
        for place, module in layer.named_modules(prefix=type(layer).__name__):
            self.paths[id(module)] = place
            buffers = ((name, b) for name, b in module._buffers.items() if name in STATISTICS)
            for name, tensor in (*module._parameters.items(), *buffers):
                for weight in self.adopt(tensor, module, name) if tensor is not None else ():
                    path = f"{place}.{self.views[weight.index][0]}"
                    if path.count(".") > weight.facts.get("path", "").count("."):
                        self.weights.describe(weight, path=path)
                    found[weight.index] = weight
        return list(found.values())

    def data(self, original: Around, *args: Any, **kwargs: Any) -> Any:
        is_data = bool(args) and isinstance(args[0], (np.ndarray, list))
        if not is_data or self.is_loading or not is_users(sys._getframe(2).f_code.co_filename):
            return original(*args, **kwargs)
        return self.feeding(original.__name__, lambda: original(*args, **kwargs))
