"""Paddle's tensors, layers and loaders in dygraph mode."""

from __future__ import annotations

import sys
from typing import Any, Iterator

import numpy as np

from ..arrays import dense
from ..eager import Eager
from ..patching import find, find_all, wrap, wrap_everywhere
from ..places import here
from ..session import Session
from ..weights import Weight
from .homes import core, in_dygraph, is_1x, tensor_classes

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


def _inner(tensor: Any) -> Any:
    """In 1.6 a Variable holds the tensor."""
    return getattr(tensor, "_ivar", tensor)


def _is_sparse(tensor: Any) -> bool:
    if hasattr(tensor, "is_selected_rows"):
        return bool(tensor.is_selected_rows())
    return "SELECTED_ROWS" in str(getattr(tensor, "type", ""))


def _values(tensor: Any, height: int = 0) -> Any:
    if tensor is None:
        return None
    if _is_sparse(tensor):
        rows = tensor.value().get_selected_rows()
        return dense(np.array(rows.get_tensor()), rows.rows(), height) if height else None
    held = tensor.value().get_tensor()
    return np.array(held) if held._is_initialized() else None


def _height(weight: Weight) -> int:
    return int((weight.facts["shape"] or [0])[0])


def _layers(layer: Any, path: str, seen: set[int]) -> Iterator[tuple[str, Any]]:
    """1.6 has no such method."""
    seen.add(id(layer))
    yield path, layer
    for name, child in layer._sub_layers.items():
        if child is not None and id(child) not in seen:
            yield from _layers(child, f"{path}.{name}", seen)


def _of_a_norm(layer: Any, name: str) -> dict[str, float]:
    keys = ("epsilon", "momentum") if name in ("_mean", "_variance") else ("epsilon",)
    found = {key: getattr(layer, f"_{key}", None) for key in keys}
    return {key: value for key, value in found.items() if isinstance(value, float)}


class Dygraph(Eager):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.layer_class = find("paddle.nn.Layer", "paddle.fluid.dygraph.Layer")
        self.plain_call = self.layer_class.__call__
        self.tensor_classes = tensor_classes()

    def watch(self) -> None:
        journal = self.journal
        for tensor_class in self.tensor_classes:
            wrap(journal, tensor_class, "backward", self.dygraph_backward)
            wrap(journal, tensor_class, "set_value", self.set_value)
        wrap(journal, find("paddle.autograd"), "backward", self.dygraph_backward)
        wrap(journal, core("layer_helper_base.LayerHelperBase"), "create_parameter", self.create)
        wrap(journal, self.layer_class, "__call__", self.call_layer)
        if self.tracer.is_wanted:
            wrap(journal, self.layer_class, "__init__", self.session.making)
        wrap(journal, find("paddle.nn.layer.rnn.RNNBase"), "flatten_parameters", self.flatten)
        wrap(journal, find(*_TRANSLATORS), "__call__", self.translated)
        converters = find_all("paddle.to_tensor", "paddle.fluid.dygraph.to_variable")
        batchers = [(function, self.batch) for function in find_all("paddle.batch")]
        wrap_everywhere(journal, "paddle", [*((f, self.data) for f in converters), *batchers])
        for loader in find_all(*_LOADERS):
            wrap(journal, loader, "__next__", self.next_batch)

    def is_tensor(self, value: Any) -> bool:
        return isinstance(value, self.tensor_classes) and in_dygraph()

    def array(self, tensor: Any) -> Any:
        if getattr(tensor, "is_sparse", bool)():
            return None
        array = _values(_inner(tensor))
        return array if array is not None and array.dtype.kind in "biuf" else None

    def needs_gradient(self, tensor: Any) -> bool:
        return not tensor.stop_gradient

    def gradient(self, parameter: Any, weight: Weight) -> Any:
        return _values(_inner(parameter)._grad_ivar(), _height(weight))

    def set_gradient(self, parameter: Any, weight: Weight, value: Any) -> bool:
        gradient = _inner(parameter)._grad_ivar()
        if _is_sparse(gradient):
            return False
        place = core("framework._current_expected_place")()
        shaped = np.ascontiguousarray(value).reshape(weight.facts["shape"])
        gradient.value().get_tensor().set(shaped, place)
        return True

    def own_parameters(self, layer: Any) -> list[Any]:
        return list(layer._parameters.values())

    def is_one_operator(self, layer: Any) -> bool:
        is_paddles = type(layer).forward.__module__.startswith(("paddle.", "fluid_compat"))
        return is_paddles and (not layer._sub_layers or hasattr(layer, "could_use_cudnn"))

    def mode(self, layer: Any) -> tuple[bool, bool]:
        tracer = core("framework._dygraph_tracer")()
        if is_1x():
            return bool(tracer._train_mode), True
        has_gradients = find("paddle.is_grad_enabled") or (lambda: tracer._has_grad)
        return bool(layer.training), bool(has_gradients())

    def weight(self, parameter: Any, **facts: Any) -> Weight:
        if id(parameter) not in self.known:
            weight = self.weights.add(
                parameter.numpy,
                parameter.set_value,
                framework="paddle",
                name=parameter.name,
                rank=len(self.known),
                trainable=bool(getattr(parameter, "trainable", not parameter.stop_gradient)),
                **facts,
            )
            self.known[id(parameter)] = parameter, [weight]
        return self.known[id(parameter)][1][0]

    def survey(self, layer: Any) -> list[Weight]:
        """Among them are copies that ``deepcopy`` made."""
        found = []
        for place, owner in _layers(layer, type(layer).__name__, set()):
            self.paths[id(owner)] = place
            for name, parameter in owner._parameters.items():
                if parameter is None:
                    continue
                weight, path = self.weight(parameter), f"{place}.{name}"
                if path.count(".") > weight.facts.get("path", "").count("."):
                    self.weights.describe(weight, path=path, **_of_a_norm(owner, name))
                found.append(weight)
        return list({weight.index: weight for weight in found}.values())

    def create(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        if not in_dygraph():
            return original(*args, **kwargs)
        parameter = self.tracer.hidden(lambda: original(*args, **kwargs))
        if parameter is not None:
            with self.journal.observing():
                self.weights.hand_over([self.weight(parameter, made=here())])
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

    def call_layer(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        return self.call(original, *args, **kwargs) if in_dygraph() else original(*args, **kwargs)

    def dygraph_backward(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        if not in_dygraph():
            return original(*args, **kwargs)
        return self.backward(original, *args, **kwargs)

    def translated(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        """Keeps out of ``to_static``, which would translate the probe along with the model."""
        with self.journal.observing():
            self.journal.notice("translated", "to_static")
            self.weights.hand_over(self.all_weights())
        if self.journal.plan["untranslated"] and in_dygraph():
            function, *rest = args
            is_older = hasattr(function, "_call_dygraph_function")
            plain = function._call_dygraph_function if is_older else function.dygraph_function
            return plain(*rest, **kwargs)
        watched, self.layer_class.__call__ = self.layer_class.__call__, self.plain_call
        try:
            with self.journal.deaf():
                return original(*args, **kwargs)
        finally:
            self.layer_class.__call__ = watched

    def data(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        # Paddle turns its own constants into tensors, differently in each release.
        is_own = sys._getframe(2).f_globals.get("__name__", "").startswith("paddle.")
        is_computed = bool(args) and hasattr(args[0], "numpy")
        if not in_dygraph() or is_own or is_computed or self.is_loading:
            return original(*args, **kwargs)
        return self.feeding(original.__name__, lambda: original(*args, **kwargs))

    def batch(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        reader = original(*args, **kwargs)
        return lambda: self.session.passes.batches(reader())

    def see_clipped(self, parameter: Any, gradient: Any) -> None:
        self.see_applied(parameter, lambda weight: _values(_inner(gradient), _height(weight)))

    def optimizer_step(self, original: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        if self.stepping or not in_dygraph():
            return original(optimizer, *args, **kwargs)
        with self.journal.observing():
            # A plain tensor can be trained too. Nothing has announced it before now.
            for parameter in self.tensors(getattr(optimizer, "_parameter_list", None)):
                self.weight(parameter)
        return self.step(lambda: original(optimizer, *args, **kwargs), "paddle")
