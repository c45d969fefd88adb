"""Static mode: a step is one ``Executor.run`` of a program that holds an optimizer."""

from __future__ import annotations

import copy
import itertools
from typing import Any, Iterator

import numpy as np

from . import programs
from .journal import Journal
from .patching import (
    core,
    find,
    in_dygraph,
    optimizer_bases,
    watch_applied_gradients,
    wrap,
    wrap_everywhere,
)
from .programs import Contents, Tap
from .weights import Movement, Weight, Weights

# The leading parameters of Executor.run, which are the same in every release.
_RUN = (
    *("program", "feed", "fetch_list", "feed_var_name", "fetch_var_name", "scope"),
    "return_numpy",
)


def _key(fetch: Any) -> Any:
    if isinstance(fetch, str):
        return fetch
    return fetch.id if programs.is_new_ir(fetch) else fetch.name


def _has_result(fetch: Any) -> bool:
    """What minimize returns may be in a fetch list, to choose an optimizer. It gives no result."""
    return isinstance(fetch, str) or hasattr(fetch, "dtype")


class _Fetches:
    """The script's fetch list, followed by what the probe wants besides.

    Nothing is asked for twice: a data-parallel run would return it at twice the length.
    """

    def __init__(self, asked: Any, wanted: list[Any]) -> None:
        if not isinstance(asked, (list, tuple)):
            asked = [] if asked is None else [asked]
        self.all = list(asked)
        flat = [part for item in asked for part in (item if isinstance(item, list) else [item])]
        self._keys = [_key(fetch) for fetch in flat if _has_result(fetch)]
        self._own = len(self._keys)
        self._results: dict[Any, Any] = {}
        for fetch in wanted:
            if fetch is not None and _key(fetch) not in self._keys:
                self._keys.append(_key(fetch))
                self.all.append(fetch)

    def take(self, results: Any) -> Any:
        """Returns the script's share."""
        self._results = dict(zip(self._keys, results or ()))
        return results and results[: self._own]

    def parts(self, fetch: Any) -> list[Any]:
        """As Paddle returned it: one for each device, or one for all."""
        result = self._results[_key(fetch)]
        return result if isinstance(result, list) else [result]

    def __getitem__(self, fetch: Any) -> Any:
        return np.concatenate([np.atleast_1d(np.array(part)) for part in self.parts(fetch)])


def _offsets(value: Any) -> list[Any]:
    """The same rows, cut into other sequences, are other data."""
    return [np.array(level) for level in value.lod()] if hasattr(value, "lod") else []


def _fed_arrays(feed: Any) -> Iterator[Any]:
    for part in feed if isinstance(feed, (list, tuple)) else [feed]:
        for value in part.values() if isinstance(part, dict) else ():
            yield from (np.array(value), *_offsets(value))


class Static:
    def __init__(self, journal: Journal, weights: Weights) -> None:
        self.journal, self.weights = journal, weights
        # By name: the place in the order of creation, and whether it is trainable.
        self.created: dict[str, tuple[int, bool]] = {}
        self.known: dict[tuple[int, str], Weight] = {}
        self.numbers = itertools.count()
        self.differentiating = False
        # By program and parameter name: the loss, and the tap on the gradient as backward left it.
        self.raw: dict[tuple[int, str], tuple[Any, Any]] = {}
        self.taps: list[Tap] = []
        self.contents: dict[tuple[int, int], tuple[Any, Contents]] = {}

    def watch(self) -> None:
        journal = self.journal
        wrap(journal, core("layer_helper_base.LayerHelperBase"), "create_parameter", self.create)
        wrap_everywhere(journal, core("backward.append_backward"), self.backward)
        for base in optimizer_bases():
            # With the new IR it does not go through append_backward.
            wrap(journal, base, "backward", self.optimizer_backward)
        watch_applied_gradients(journal, self.see_applied)
        wrap(journal, core("executor.Executor"), "run", self.run)

    def create(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        parameter = original(*args, **kwargs)
        if parameter is not None and not in_dygraph():
            trainable = bool(getattr(parameter, "trainable", True))
            self.created.setdefault(parameter.name, (len(self.created), trainable))
        return parameter

    def optimizer_backward(self, original: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        return self.backward(lambda *a, **k: original(optimizer, *a, **k), *args, **kwargs)

    def backward(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        if self.differentiating or in_dygraph():
            return original(*args, **kwargs)
        self.differentiating = True
        try:
            result = original(*args, **kwargs)
        finally:
            self.differentiating = False
        with self.journal.observing():
            loss = args[0] if args else kwargs["loss"]
            # With checkpoints, later releases return their names too.
            for parameter, gradient in result[0] if isinstance(result, tuple) else result:
                if gradient is not None:
                    tap = programs.tap(parameter, gradient, next(self.numbers))
                    key = id(parameter.block.program), parameter.name
                    self.raw[key] = (loss if programs.is_new_ir(loss) else loss.name), tap
        return result

    def see_applied(self, parameter: Any, gradient: Any) -> None:
        if not in_dygraph():
            tap = programs.tap(parameter, gradient, next(self.numbers))
            if tap is not None:
                loss, raw = self.raw.get(
                    (id(parameter.block.program), parameter.name), (None, None)
                )
                self.taps.append(Tap(parameter.name, loss, raw, tap))

    def read(self, program: Any) -> Contents:
        key = id(program), len(program.global_block().ops)
        if key not in self.contents:
            # Holding the program keeps its id from being reused.
            self.contents[key] = program, programs.read(program, self.taps)
        return self.contents[key][1]

    def weight(self, scope: Any, name: str, place: Any) -> Weight | None:
        """None until a startup program or a checkpoint has given it a value."""
        if (id(scope), name) not in self.known:
            variable = scope.find_var(name)
            if variable is None or not variable.get_tensor()._is_initialized():
                return None
            rank, trainable = self.created[name]
            self.known[id(scope), name] = self.weights.add(
                name,
                rank,
                trainable,
                lambda: np.array(scope.find_var(name).get_tensor()),
                lambda value: scope.find_var(name).get_tensor().set(value, place),
            )
        return self.known[id(scope), name]

    def prepare(self, executor: Any, given: dict[str, Any]) -> tuple[Contents, list[Weight]] | None:
        """Hands over the weights that this run uses. None unless it is a training step."""
        program = given.get("program")
        if program is None:
            program = find("paddle.static", "paddle.fluid").default_main_program()
        if isinstance(program, core("compiler.CompiledProgram")):
            program = program._program
        if not hasattr(program, "global_block"):
            return None
        contents = self.read(program)
        scope = given.get("scope")
        scope = core("executor.global_scope")() if scope is None else scope
        for name in sorted(contents.parameters):
            self.created.setdefault(name, (len(self.created), True))
        names = sorted(contents.parameters, key=self.created.__getitem__)
        found = (self.weight(scope, name, executor.place) for name in names)
        weights = [weight for weight in found if weight is not None]
        self.weights.hand_over(weights)
        for array in _fed_arrays(given.get("feed")):
            self.journal.fed(array)
        if not contents.trains:
            return None
        for kind, name in contents.chance:
            self.journal.notice(kind, name)
        self.weights.settle(weights)
        return contents, weights

    def run(self, original: Any, executor: Any, *args: Any, **kwargs: Any) -> Any:
        given = {**dict(zip(_RUN, args)), **kwargs}
        with self.journal.observing():
            step = self.prepare(executor, given)
        if step is None:
            return original(executor, *args, **kwargs)
        contents, weights = step
        with self.journal.observing():
            movement = Movement(weights)
            wanted = [part for tap in contents.taps for part in (tap.loss, tap.raw, tap.applied)]
            fetches = _Fetches(given.get("fetch_list"), wanted + contents.inputs)
        converts = contents.has_lod and given.get("return_numpy", True)
        changed = {"fetch_list": fetches.all, **({"return_numpy": False} if converts else {})}
        args = (*(changed.pop(name, arg) for name, arg in zip(_RUN, args)), *args[len(_RUN) :])
        results = original(executor, *args, **{**kwargs, **changed})
        with self.journal.observing():
            own = fetches.take(results)
            self.record(contents, weights, fetches, movement)
        return copy.deepcopy(core("executor.as_numpy")(list(own or ()))) if converts else own

    def record(
        self, contents: Contents, weights: list[Weight], fetches: _Fetches, movement: Movement
    ) -> None:
        def norm(tap: Any) -> float | None:
            return None if tap is None else float(np.sqrt(np.mean(fetches[tap], dtype=np.float64)))

        for name in contents.inputs:
            for array in (fetches[name], *_offsets(fetches.parts(name)[0])):
                self.journal.fed(array)
        losses = {_key(tap.loss): tap.loss for tap in contents.taps if tap.loss is not None}
        # A data-parallel run gives one loss for each device.
        values = [float(np.mean(fetches[loss], dtype=np.float64)) for loss in losses.values()]
        indexes = {weight.facts["name"]: weight.index for weight in weights}
        self.journal.step(
            mode="static",
            loss=sum(values) if values else None,
            gradients=[
                [indexes.get(tap.parameter), norm(tap.raw), norm(tap.applied)]
                for tap in contents.taps
            ],
            **movement.measure(),
        )
