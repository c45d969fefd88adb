"""Static mode: a step is one ``Executor.run`` of a program that holds an optimizer."""

from __future__ import annotations

import copy
import itertools
import math
from typing import Any, Callable, Iterator

import numpy as np

from ..arrays import summary
from ..patching import find, wrap, wrap_everywhere
from ..places import here
from ..session import Session
from ..weights import Movement, Weight
from .fetches import Fetches, fetch_key
from .homes import core, in_dygraph, is_new_ir, optimizer_bases
from .insertions import tap
from .programs import NORMS, Contents, forecast
from .static_trace import StaticTrace

# The leading parameters of Executor.run, which are the same in every release.
_RUN = (
    *("program", "feed", "fetch_list", "feed_var_name", "fetch_var_name", "scope"),
    "return_numpy",
)


class _Taps:
    """What to fetch for one parameter of one optimizer: names in the old IR, values in the new."""

    def __init__(self, loss: Any, loss_at: list[str], raw: tuple[Any, bool] | None) -> None:
        self.loss, self.loss_at = loss, loss_at
        self.raw: Any = raw and raw[0]
        self.is_whole = bool(raw and raw[1])
        self.applied: Any = None
        self.facts: dict[str, Any] = {}
        self.optimizer: Any = None
        self.rate: Any = None


def _offsets(value: Any) -> list[Any]:
    """The same rows, cut into other sequences, are other data."""
    return [np.array(level) for level in value.lod()] if hasattr(value, "lod") else []


def _fed_arrays(feed: Any) -> Iterator[Any]:
    for part in feed if isinstance(feed, (list, tuple)) else [feed]:
        for value in part.values() if isinstance(part, dict) else ():
            yield from (np.array(value), *_offsets(value))


def _results(own: Any) -> Iterator[Any]:
    return (np.array(value) for value in own or () if not isinstance(value, list))


class Static:
    def __init__(self, session: Session) -> None:
        self.session, self.journal, self.weights = session, session.journal, session.weights
        self.trace = StaticTrace(session)
        self.operator = self.trace.operator
        # By name: the place in the order of creation, whether it is trainable, and its line.
        self.created: dict[str, dict[str, Any]] = {}
        self.loading: dict[str, list[str]] = {}
        self.known: dict[tuple[int, str], Weight] = {}
        self.numbers = itertools.count()
        self.differentiating = False
        self.shared_draws = 0
        self.latest: dict[str, _Taps] = {}
        self.taps: list[tuple[str, _Taps]] = []
        self.contents: dict[tuple[int, int], Contents] = {}
        self.pace: Callable[..., dict[str, Any]] = dict

    def watch(self) -> None:
        journal = self.journal
        wrap(journal, core("layer_helper_base.LayerHelperBase"), "create_parameter", self.create)
        wrap_everywhere(journal, "paddle", [(core("backward.append_backward"), self.backward)])
        for base in optimizer_bases():
            # With the new IR it does not go through append_backward.
            wrap(journal, base, "backward", self.optimizer_backward)
        wrap(journal, core("executor.Executor"), "run", self.run)

    def create(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        parameter = original(*args, **kwargs)
        if parameter is not None and not in_dygraph():
            trainable = bool(getattr(parameter, "trainable", True))
            facts = {"rank": len(self.created), "trainable": trainable, "made": here()}
            self.created.setdefault(parameter.name, facts)
        return parameter

    def optimizer_backward(self, original: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        return self.backward(lambda *a, **k: original(optimizer, *a, **k), *args, **kwargs)

    def backward(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        if self.differentiating or in_dygraph():
            return original(*args, **kwargs)
        self.differentiating = True
        try:
            result = self.session.tracer.hidden(lambda: original(*args, **kwargs))
        finally:
            self.differentiating = False
        with self.journal.observing():
            loss = args[0] if args else kwargs["loss"]
            # With checkpoints, later releases return their names too.
            for parameter, gradient in result[0] if isinstance(result, tuple) else result:
                if gradient is not None:
                    raw = tap(parameter, gradient, next(self.numbers), whole=True)
                    fetch = loss if is_new_ir(loss) else loss.name
                    self.latest[parameter.name] = _Taps(fetch, here(), raw)
        return result

    def see_clipped(self, parameter: Any, gradient: Any) -> None:
        applied = tap(parameter, gradient, next(self.numbers), whole=False)
        taps = copy.copy(self.latest.get(parameter.name) or _Taps(None, [], None))
        taps.facts = {"clips": self.session.clips.pop(parameter.name, [])}
        if applied is not None:
            taps.applied = applied[0]
            self.taps.append((parameter.name, taps))

    def see_settings(self, parameter: Any, settings: Any, optimizer: Any, pace: Any) -> None:
        self.pace = pace
        taps = next((taps for name, taps in reversed(self.taps) if name == parameter.name), None)
        if taps is not None:
            taps.facts["settings"], taps.optimizer = settings, optimizer
            rate = optimizer._learning_rate
            taps.rate = rate.name if isinstance(rate, core("framework.Variable")) else None

    def weight(self, scope: Any, name: str, place: Any) -> Weight | None:
        """None until a startup program or a checkpoint has given it a value."""
        if (id(scope), name) not in self.known:
            variable = scope.find_var(name)
            if variable is None or not variable.get_tensor()._is_initialized():
                return None
            self.known[id(scope), name] = self.weights.add(
                lambda: np.array(scope.find_var(name).get_tensor()),
                lambda value: scope.find_var(name).get_tensor().set(value, place),
                framework="paddle",
                name=name,
                **self.created[name],
            )
        self.known[id(scope), name].facts["loading"] = self.loading.get(name)
        return self.known[id(scope), name]

    def read(self, program: Any) -> Contents | None:
        if program is None:
            program = find("paddle.static", "paddle.fluid").default_main_program()
        if isinstance(program, core("compiler.CompiledProgram")):
            program = program._program
        if not hasattr(program, "global_block"):
            return None
        # Contents holds the program, which keeps its id from being used again.
        key = id(program), len(program.global_block().ops)
        contents = self.contents.get(key) or Contents(program)
        if contents.parameters:
            self.contents[key] = contents
        for name, _, outputs, attrs, _ in contents.operators:
            if name in ("save", "save_combine"):
                self.session.files.keep(attrs.get("file_path"))
            elif self.session.files.is_from_before(attrs.get("file_path")):
                self.loading.update(dict.fromkeys(outputs, here()))
        return contents

    def hand_over(self, contents: Contents, scope: Any, place: Any) -> list[Weight]:
        # The new IR holds a scheduled rate as a parameter.
        rates = {name for name in contents.parameters if name.startswith("learning_rate")}
        own = set(contents.parameters) - (rates - set(self.created))
        for name in sorted(own):
            self.created.setdefault(name, {"rank": len(self.created), "trainable": True})
        names = sorted(own, key=lambda name: int(self.created[name]["rank"]))
        found = {name: self.weight(scope, name, place) for name in names}
        weights = {name: weight for name, weight in found.items() if weight is not None}
        self.weights.hand_over(weights.values())
        for operator in contents.operators if self.journal.count < 2 else ():
            for weight in (weights[name] for name in operator.inputs if name in weights):
                if "used" not in weight.facts and operator.type in NORMS:
                    momentum = None if weight.trainable else operator.attrs.get("momentum")
                    epsilon = operator.attrs.get("epsilon")
                    self.weights.describe(weight, momentum=momentum, epsilon=epsilon)
                self.weights.used(weight)
        return list(weights.values())

    def see_chance(self, contents: Contents) -> None:
        rates, others = contents.dropouts()
        for rate, count in rates.items():
            self.session.randomness.drop(rate, count)
        for name in others:
            self.journal.notice("dropout", name)
        drawn = contents.random_operators() if contents.trains else []
        for name in drawn if len(drawn) > self.shared_draws else ():
            self.journal.notice("random", name)

    def run(self, original: Any, executor: Any, *args: Any, **kwargs: Any) -> Any:
        given = {**dict(zip(_RUN, args)), **kwargs}
        scope = given.get("scope")
        scope = core("executor.global_scope")() if scope is None else scope
        with self.journal.observing():
            contents = self.read(given.get("program"))
            weights = self.hand_over(contents, scope, executor.place) if contents else []
        if contents is None or not weights:
            return original(executor, *args, **kwargs)
        with self.journal.observing():
            is_step = contents.trains and self.journal.measuring
            if contents.trains and not is_step:
                self.session.passes.unmeasured_step()
            for array in _fed_arrays(given.get("feed")):
                self.journal.fed(array)
            finish = None
            if given.get("feed") or contents.inputs:
                finish = self.session.passes.begin(
                    (id(contents), *here()),
                    contents.trains,
                    weights,
                    lambda: _fed_arrays(given.get("feed")),
                )
            self.see_chance(contents)
            taps = [(n, t) for n, t in self.taps if is_step and contents.computes(t.applied)]
            wanted = [part for _, t in taps for part in (t.loss, t.raw, t.applied, t.rate)]
            wanted += [*(contents.inputs if is_step else ()), *self.trace.fetches(contents)]
            fetches = Fetches(given.get("fetch_list"), wanted)
            if is_step:
                self.weights.settle(weights)
                movement = Movement(self.weights, weights)
        # Executor.run refuses to turn a result with a LoD into an array, and ours may have one.
        converts = any(isinstance(fetch, str) for fetch in wanted) and given.get(
            "return_numpy", True
        )
        changed = {"fetch_list": fetches.all, **({"return_numpy": False} if converts else {})}
        args = (*(changed.pop(name, arg) for name, arg in zip(_RUN, args)), *args[len(_RUN) :])
        results = original(executor, *args, **{**kwargs, **changed})
        with self.journal.observing():
            own = fetches.take(results)
            self.trace.measure(contents, fetches, given.get("feed"), [t.loss for _, t in taps])
            if finish is not None:
                finish(lambda: _results(own))
            if is_step:
                self.record(contents, dict(taps), fetches, movement, scope)
        return copy.deepcopy(core("executor.as_numpy")(list(own or ()))) if converts else own

    def gradient(self, weight: Weight, taps: _Taps, fetches: Fetches) -> dict[str, Any]:
        """A data-parallel run gives each result once for each device."""

        def root(squares: Any) -> float:
            return math.sqrt(np.mean(fetches[squares], dtype=np.float64))

        found = {"applied": root(taps.applied), **taps.facts}
        if taps.is_whole:
            whole = weight.turned(fetches[taps.raw].reshape(-1, *weight.facts["shape"])[0])
            found["raw"], found["sketch"] = summary(whole)
        elif taps.raw is not None:
            found["raw"] = root(taps.raw)
        return {"entering": found.get("raw"), **found}

    def record(
        self,
        contents: Contents,
        taps: dict[str, _Taps],
        fetches: Fetches,
        movement: Movement,
        scope: Any,
    ) -> None:
        for name in contents.inputs:
            for array in (fetches[name], *_offsets(fetches.parts(name)[0])):
                self.journal.fed(array)
        losses = {fetch_key(t.loss): t.loss for t in taps.values() if t.loss is not None}
        values = [float(np.mean(fetches[loss], dtype=np.float64)) for loss in losses.values()]
        weights = {name: self.known.get((id(scope), name)) for name in taps}
        first = next((found for found in taps.values() if found.optimizer is not None), None)
        pace = None
        if first is not None and first.rate is None:
            pace = self.pace(first.optimizer)
        elif first is not None:
            rate = first.rate
            pace = self.pace(first.optimizer, lambda: forecast(contents.program, rate, scope))
            pace.update(rate=float(fetches[rate].ravel()[0]), is_automatic=True)
        self.journal.step(
            framework="paddle",
            mode="static",
            loss=sum(values) if values else None,
            loss_at=next((found.loss_at for found in taps.values()), []),
            gradients={
                w.index: self.gradient(w, taps[n], fetches) for n, w in weights.items() if w
            },
            pace=pace,
            **movement.measure(self.journal.count + 1),
        )
