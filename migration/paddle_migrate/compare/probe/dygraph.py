"""Dygraph mode: a step is one outermost call of an optimizer."""

from __future__ import annotations

import sys
from contextlib import contextmanager
from typing import Any, Iterator

import numpy as np

from .arrays import norm, norm_of_rows
from .journal import Journal
from .patching import (
    core,
    find,
    find_all,
    in_dygraph,
    optimizer_bases,
    watch_applied_gradients,
    wrap,
    wrap_everywhere,
)
from .weights import Movement, Weight, Weights

_STEPS = ("minimize", "step", "apply_gradients", "apply_optimize", "_apply_optimize")
_TRANSLATORS = (
    "paddle.jit.dy2static.program_translator.StaticFunction",
    "paddle.fluid.dygraph.dygraph_to_static.program_translator.StaticFunction",
)
_LOADERS = (
    "paddle.fluid.reader.DygraphGeneratorLoader",
    "paddle.base.reader.DygraphGeneratorLoader",
    *(
        f"paddle.{package}.dataloader.dataloader_iter._DataLoaderIter{kind}Process"
        for package in ("fluid", "io")
        for kind in ("Single", "Multi")
    ),
)


def _gradient_norm(gradient: Any) -> float | None:
    # In 1.6 a Variable holds the tensor.
    tensor = getattr(gradient, "_ivar", gradient)
    if tensor is None:
        return None
    if hasattr(tensor, "is_selected_rows"):
        sparse = tensor.is_selected_rows()
    else:
        sparse = "SELECTED_ROWS" in str(getattr(tensor, "type", ""))
    if sparse:
        rows = tensor.value().get_selected_rows()
        return norm_of_rows(np.array(rows.get_tensor()), rows.rows())
    dense = tensor.value().get_tensor()
    return norm(np.array(dense)) if dense._is_initialized() else None


def _tensors(value: Any) -> Iterator[Any]:
    if isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _tensors(item)
    elif hasattr(value, "numpy"):
        yield value


def _named_parameters(layer: Any, path: str, seen: set[int]) -> Iterator[tuple[str, Any]]:
    """1.6 has no such method."""
    seen.add(id(layer))
    for name, parameter in layer._parameters.items():
        if parameter is not None:
            yield f"{path}.{name}", parameter
    for name, child in layer._sub_layers.items():
        if child is not None and id(child) not in seen:
            yield from _named_parameters(child, f"{path}.{name}", seen)


class Dygraph:
    def __init__(self, journal: Journal, weights: Weights) -> None:
        self.journal, self.weights = journal, weights
        self.layer_class = find("paddle.nn.Layer", "paddle.fluid.dygraph.Layer")
        self.plain_call = self.layer_class.__call__
        self.known: dict[int, tuple[Any, Weight]] = {}
        self.watched_classes: set[type] = set()
        self.stepping = False
        self.loss: float | None = None
        self.loss_is_spent = True
        self.is_in_backward = False
        self.raw: dict[int, float | None] = {}
        self.applied: dict[int, float | None] = {}

    def watch(self) -> None:
        journal = self.journal
        tensor_classes = (
            "paddle.Tensor",
            "paddle.fluid.core.VarBase",
            "paddle.fluid.framework.Variable",
        )
        for tensor_class in find_all(*tensor_classes):
            wrap(journal, tensor_class, "backward", self.backward)
            wrap(journal, tensor_class, "set_value", self.set_value)
        wrap(journal, find("paddle.autograd"), "backward", self.backward)
        wrap(journal, core("layer_helper_base.LayerHelperBase"), "create_parameter", self.create)
        wrap(journal, self.layer_class, "__call__", self.call)
        wrap(journal, find("paddle.nn.layer.rnn.RNNBase"), "flatten_parameters", self.flatten)
        wrap(journal, find(*_TRANSLATORS), "__call__", self.translated)
        # From 2.4, AdamW does not call the constructor of its base.
        for base in (*optimizer_bases(), *find_all("paddle.optimizer.AdamW")):
            wrap(journal, base, "__init__", self.new_optimizer)
        watch_applied_gradients(journal, self.see_applied)
        for function in find_all("paddle.to_tensor", "paddle.fluid.dygraph.to_variable"):
            wrap_everywhere(journal, function, self.data)
        for loader in find_all(*_LOADERS):
            wrap(journal, loader, "__next__", self.data)

    def weight(self, parameter: Any) -> Weight:
        if id(parameter) not in self.known:
            weight = self.weights.add(
                parameter.name,
                len(self.known),
                bool(getattr(parameter, "trainable", not parameter.stop_gradient)),
                lambda: np.array(parameter.numpy()),
                parameter.set_value,
            )
            self.known[id(parameter)] = parameter, weight
        return self.known[id(parameter)][1]

    def all_weights(self) -> list[Weight]:
        return [weight for _, weight in self.known.values()]

    def create(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        parameter = original(*args, **kwargs)
        if parameter is not None and in_dygraph():
            with self.journal.observing():
                self.weights.hand_over([self.weight(parameter)])
        return parameter

    def flatten(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        """Hides the parameter that an LSTM makes as a second view of its other ones."""
        with self.journal.deaf():
            return original(*args, **kwargs)

    def set_value(self, original: Any, tensor: Any, *args: Any, **kwargs: Any) -> Any:
        result = original(tensor, *args, **kwargs)
        if id(tensor) in self.known:
            with self.journal.observing():
                self.weights.hand_over([self.weight(tensor)])
        return result

    def survey(self, layer: Any) -> list[Weight]:
        """Finds the layer's weights, among them copies that ``deepcopy`` made, and their paths."""
        found = []
        for path, parameter in _named_parameters(layer, type(layer).__name__, set()):
            weight = self.weight(parameter)
            if path.count(".") > weight.facts.get("path", "").count("."):
                self.weights.describe(weight, path=path)
            found.append(weight)
        return found

    def call(self, original: Any, layer: Any, *args: Any, **kwargs: Any) -> Any:
        if not in_dygraph():
            return original(layer, *args, **kwargs)
        with self.journal.observing():
            self.weights.hand_over(self.survey(layer))
        with self.inner_layers_unwatched():
            result = original(layer, *args, **kwargs)
        with self.journal.observing():
            self.survey(layer)
        return result

    @contextmanager
    def inner_layers_unwatched(self) -> Iterator[None]:
        watched, self.layer_class.__call__ = self.layer_class.__call__, self.plain_call
        try:
            yield
        finally:
            self.layer_class.__call__ = watched

    def translated(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        """Keeps out of ``to_static``, which would translate the probe along with the model."""
        with self.journal.observing():
            self.weights.hand_over(self.all_weights())
        with self.journal.deaf(), self.inner_layers_unwatched():
            return original(*args, **kwargs)

    def data(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        caller = sys._getframe(2).f_globals.get("__name__", "")
        # Paddle turns its own constants into tensors, differently in each release.
        own = original.__name__ != "__next__" and caller.startswith("paddle.")
        computed = bool(args) and hasattr(args[0], "numpy")
        if in_dygraph() and not own and not computed:
            with self.journal.observing():
                for tensor in _tensors(result):
                    self.journal.fed(tensor.numpy())
        return result

    def backward(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        # A pass that a hook starts within another has no loss of its own.
        if not in_dygraph() or self.is_in_backward:
            return original(*args, **kwargs)
        with self.journal.observing():
            self.weights.settle(self.all_weights())
            losses = _tensors(args[0] if args else kwargs.get("tensors"))
            value = sum(float(np.sum(loss.numpy(), dtype=np.float64)) for loss in losses)
            # Gradients add up over backward passes, so the losses of one step do too.
            self.loss = value if self.loss_is_spent or self.loss is None else self.loss + value
            self.loss_is_spent = False
        self.is_in_backward = True
        try:
            result = original(*args, **kwargs)
        finally:
            self.is_in_backward = False
        with self.journal.observing():
            self.raw = {
                key: _gradient_norm(getattr(parameter, "_ivar", parameter)._grad_ivar())
                for key, (parameter, weight) in self.known.items()
            }
        return result

    def new_optimizer(self, original: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        """Wraps subclasses too, so that what they do around the base's step is part of it."""
        for owner in set(type(optimizer).__mro__) - self.watched_classes:
            self.watched_classes.add(owner)
            for name in _STEPS:
                if name in vars(owner):
                    wrap(self.journal, owner, name, self.step)
        for owner in type(optimizer).__mro__:
            # The tool's own base stands for fluid's formulas, whichever class of Paddle follows.
            if owner.__module__.startswith("paddle.") or owner.__name__ == "FluidOptimizer":
                self.journal.notice("optimizer", f"{owner.__module__}.{owner.__name__}")
                break
        return original(optimizer, *args, **kwargs)

    def see_applied(self, parameter: Any, gradient: Any) -> None:
        if in_dygraph():
            self.applied[id(parameter)] = _gradient_norm(gradient)

    def step(self, original: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        if self.stepping or not in_dygraph():
            return original(optimizer, *args, **kwargs)
        with self.journal.observing():
            # A plain tensor can be trained too. Nothing has announced it before now.
            for parameter in _tensors(getattr(optimizer, "_parameter_list", None)):
                self.weight(parameter)
            self.weights.settle(self.all_weights())
            movement = Movement(self.all_weights())
        self.stepping, self.applied = True, {}
        try:
            result = original(optimizer, *args, **kwargs)
        finally:
            self.stepping = False
        with self.journal.observing():
            self.loss_is_spent = True
            gradients = [
                [
                    self.known[key][1].index if key in self.known else None,
                    self.raw.get(key),
                    applied,
                ]
                for key, applied in self.applied.items()
                if applied is not None
            ]
            self.journal.step(
                mode="dygraph", loss=self.loss, gradients=gradients, **movement.measure()
            )
        return result
