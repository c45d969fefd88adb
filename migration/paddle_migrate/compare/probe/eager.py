"""Paddle's dygraph mode and PyTorch: a step is one outermost call of an optimizer."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import Any, Callable, Iterator

import numpy as np

from .arrays import norm, products, summary
from .places import here
from .session import Session
from .tracing import measured
from .weights import Movement, Weight

# Gradients that are further than this from the old run's are not the same gradients.
_NEAR = 0.5
_DEEPEST = 4


class Eager(ABC):
    def __init__(self, session: Session) -> None:
        self.session, self.journal, self.weights = session, session.journal, session.weights
        self.tracer = session.tracer
        # By a parameter's id: itself, and its weights. torch packs three of Paddle's in one.
        self.known: dict[int, tuple[Any, list[Weight]]] = {}
        self.paths: dict[int, str] = {}
        self.depth = 0
        self.stepping = self.is_in_backward = self.is_loading = False
        self.losses: list[float] = []
        self.loss_at: list[str] = []
        self.backwards = 0
        # By a weight's index, the fields of its gradient. Only the old run holds the arrays.
        self.raw: dict[int, dict[str, Any]] = {}
        self.arrays: dict[int, Any] = {}
        self.applied: dict[int, dict[str, Any]] = {}
        self.pace: dict[str, Any] | None = None

    @abstractmethod
    def is_tensor(self, value: Any) -> bool: ...

    @abstractmethod
    def array(self, tensor: Any) -> Any:
        """A copy, or None if it holds no numbers."""

    @abstractmethod
    def needs_gradient(self, tensor: Any) -> bool: ...

    @abstractmethod
    def gradient(self, parameter: Any, weight: Weight) -> Any:
        """As a dense array, or None."""

    @abstractmethod
    def set_gradient(self, parameter: Any, weight: Weight, value: Any) -> bool:
        """False if it cannot be done."""

    @abstractmethod
    def survey(self, layer: Any) -> list[Weight]:
        """Finds the weights of a layer and of those inside it, and notes their paths."""

    @abstractmethod
    def own_parameters(self, layer: Any) -> list[Any]: ...

    @abstractmethod
    def is_one_operator(self, layer: Any) -> bool: ...

    @abstractmethod
    def mode(self, layer: Any) -> tuple[bool, bool]:
        """Whether the layer is in training mode, and whether gradients are on."""

    def tensors(self, value: Any, depth: int = 0) -> Iterator[Any]:
        if self.is_tensor(value):
            yield value
        elif isinstance(value, (dict, list, tuple)) and depth < _DEEPEST:
            for item in value.values() if isinstance(value, dict) else value:
                yield from self.tensors(item, depth + 1)

    def numbers(self, value: Any) -> Iterator[Any]:
        return (array for array in map(self.array, self.tensors(value)) if array is not None)

    def _weights_of(self, parameter: Any) -> list[Weight]:
        return self.known[id(parameter)][1] if id(parameter) in self.known else []

    def all_weights(self) -> list[Weight]:
        return [weight for _, weights in self.known.values() for weight in weights]

    def operator(self, name: str, call: Callable[[], Any], args: Any, is_whole: bool = True) -> Any:
        """Runs one operator. If it is a layer with others inside, those are traced too."""
        tracer = self.tracer
        if not (tracer.is_due and tracer.is_outermost) or self.stepping or self.is_in_backward:
            return call()
        inputs = tracer.makers(map(id, self.tensors(args)))
        result = tracer.hidden(call) if is_whole else call()
        with self.journal.observing():
            for tensor in self.tensors(args[0][:1] if name == "setitem" else result):
                is_new = is_whole or not tracer.makers([id(tensor)])
                array = self.array(tensor) if is_new and id(tensor) not in self.known else None
                if array is not None and array.size:
                    found = tracer.describe(name, inputs, id(tensor), tensor, array.nbytes)
                    tracer.add({**found, **measured(array), "learns": self.needs_gradient(tensor)})
        return result

    def call(self, original: Any, layer: Any, *args: Any, **kwargs: Any) -> Any:
        finish = None
        with self.journal.observing():
            if not self.depth and not self.is_in_backward:
                finish = self._begin_pass(layer, (args, kwargs))
            for parameter in self.own_parameters(layer) if self.journal.count < 2 else ():
                for weight in self._weights_of(parameter):
                    self.weights.used(weight)
        self.depth += 1
        try:
            result = self._traced(layer, lambda: original(layer, *args, **kwargs), (args, kwargs))
        finally:
            self.depth -= 1
        if finish is not None:
            with self.journal.observing():
                # Paddle 1.6 makes its parameters in the first call.
                if not self.journal.count:
                    self.survey(layer)
                finish(lambda: self.numbers(result))
        return result

    def _begin_pass(self, layer: Any, args: Any) -> Any:
        weights = self.survey(layer)
        self.weights.hand_over(weights)
        if not weights and self.journal.count:
            return None
        mode = self.mode(layer)
        place = (*here(), type(layer), mode)
        return self.session.passes.begin(place, all(mode), weights, lambda: self.numbers(args))

    def _traced(self, layer: Any, call: Callable[[], Any], args: Any) -> Any:
        if not self.tracer.is_due:
            return call()
        name, is_whole = type(layer).__name__, self.is_one_operator(layer)
        made = self.session.made.get(id(layer), []) if is_whole else []
        self.tracer.layers.append({"layer": self.paths.get(id(layer), name), "made": made})
        try:
            return self.operator(name, call, args, is_whole)
        finally:
            self.tracer.layers.pop()

    def feeding(self, name: str, call: Callable[[], Any]) -> Any:
        """Runs something that brings data in."""
        result = self.operator(name, call, ())
        with self.journal.observing():
            for array in self.numbers(result) if self.journal.measuring else ():
                self.journal.fed(array)
        return result

    def next_batch(self, original: Any, loader: Any) -> Any:
        def call() -> Any:
            # What a data set makes for each sample would crowd the batch out of the record.
            self.is_loading = True
            try:
                return self.session.passes.next_batch(original, loader)
            finally:
                self.is_loading = False

        return self.feeding("DataLoader", call)

    def backward(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        # A pass that a hook starts within another has no loss of its own.
        if self.is_in_backward or not self.journal.measuring:
            return original(*args, **kwargs)
        with self.journal.observing():
            self._before_backward(list(self.tensors(args[0] if args else kwargs.get("tensors"))))
        self.is_in_backward = True
        try:
            result = original(*args, **kwargs)
        finally:
            self.is_in_backward = False
        with self.journal.observing():
            self._after_backward()
            if self.journal.plan["amplify"]:
                self._amplify(self.journal.plan["amplify"])
        return result

    def _gradients(self) -> Iterator[tuple[Any, Weight, Any]]:
        for parameter, weights in self.known.values():
            for weight in weights:
                array = self.gradient(parameter, weight) if weight.trainable else None
                if array is not None:
                    yield parameter, weight, np.ascontiguousarray(weight.turned(array))

    def _before_backward(self, losses: list[Any]) -> None:
        self.weights.settle(self.all_weights())
        # Gradients add up over backward passes, so the losses of one step do too.
        self.losses = self.losses if self.backwards else []
        self.losses += [float(np.sum(array, dtype=np.float64)) for array in self.numbers(losses)]
        self.loss_at = here()
        if self.tracer.is_due:
            left = {w.index: norm(array) for _, w, array in self._gradients() if not self.backwards}
            self.tracer.finish(self.tracer.makers(map(id, losses)), left_over=left)
        self.backwards += 1

    @property
    def _moment(self) -> str:
        return f"gradient-{self.journal.count + 1}-{self.backwards}"

    def _after_backward(self) -> None:
        self.raw, self.arrays = {}, {}
        offers, distances, sizes = [], [], []
        for parameter, weight, array in self._gradients():
            size, sketch = summary(array)
            self.raw[weight.index] = {"raw": size, "sketch": sketch, "entering": size}
            if self.weights.leading:
                self.arrays[weight.index] = array
                continue
            offer = self.weights.load(self._moment, weight, array)
            if offer is not None:
                offered, other = summary(offer)
                offers.append((parameter, weight, offer, offered))
                distances.append(norm(np.subtract(sketch, other)) ** 2)
                sizes.append(size**2)
        if math.sqrt(sum(distances)) <= _NEAR * math.sqrt(sum(sizes)):
            for parameter, weight, offer, offered in offers:
                if self.set_gradient(parameter, weight, weight.turned(offer)):
                    self.raw[weight.index].update(entering=offered, is_copied=True)

    def _amplify(self, factor: float) -> None:
        """So that any clip comes into play, even one that the script has written itself."""
        for parameter, weight, array in list(self._gradients()):
            self.set_gradient(parameter, weight, weight.turned(array * factor))
            self.raw[weight.index]["entering"] *= factor

    def see_applied(self, parameter: Any, gradient: Callable[[Weight], Any]) -> None:
        """After the clip, and before weight decay."""
        for weight in self._weights_of(parameter):
            array = gradient(weight)
            if array is not None:
                found = self.applied.setdefault(weight.index, {})
                found["applied"] = norm(array)
                # The other script may add L2 decay to its gradients by hand.
                if weight.last is not None:
                    found["with_weight"] = products(weight.turned(array), weight.last)

    def see_settings(self, parameter: Any, settings: dict[str, Any]) -> None:
        for weight in self._weights_of(parameter):
            self.applied.get(weight.index, {}).update(settings=settings)

    def step(self, call: Callable[[], Any], framework: str) -> Any:
        """The outermost call of an optimizer, all of whose parameters are known."""
        movement = None
        with self.journal.observing():
            if self.journal.measuring:
                self.weights.settle(self.all_weights())
                movement = Movement(self.weights, self.all_weights())
            else:
                self.session.passes.unmeasured_step()
        self.stepping, self.applied, self.pace = True, {}, None
        try:
            result = call()
        finally:
            self.stepping = False
        if movement is not None:
            with self.journal.observing():
                self._record(movement, framework)
        return result

    def _record(self, movement: Movement, framework: str) -> None:
        for parameter, weights in self.known.values():
            stepped = [weight for weight in weights if weight.index in self.applied]
            clips = self.session.clips.pop(id(parameter), []) if stepped else []
            for weight in stepped:
                self.applied[weight.index]["clips"] = clips
                if weight.index in self.arrays:
                    self.weights.save(self._moment, weight, self.arrays[weight.index])
        self.arrays, self.backwards = {}, 0
        self.journal.step(
            framework=framework,
            mode="dygraph",
            loss=sum(self.losses) if self.losses else None,
            loss_at=self.loss_at,
            gradients={i: {**self.raw.get(i, {}), **found} for i, found in self.applied.items()},
            pace=self.pace,
            **movement.measure(self.journal.count + 1),
        )
