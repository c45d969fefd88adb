"""Replaces Paddle's dropout by its mean, and its random operators by draws that both runs share.

What is not replaced, such as an operator that is called from C++, is noticed.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..patching import Around, arguments, find, find_all, wrap, wrap_everywhere
from ..places import is_within
from ..randomness import SEED, without_dropout
from ..session import Session
from .homes import core, in_dygraph, is_1x
from .insertions import idle_dropout, shared_draws
from .programs import RANDOM_OPERATORS
from .static import Static

_DROPOUTS = ("paddle.nn.functional.dropout", "paddle.fluid.layers.dropout")
_FAMILIES = {
    "normal": ("randn", "normal", "standard_normal", "gaussian", "gaussian_random", "randn_like"),
    "uniform": ("rand", "uniform", "uniform_random", "rand_like"),
    "randint": ("randint", "randint_like"),
    "randperm": ("randperm",),
    "bernoulli": ("bernoulli",),
}
_INITIALIZERS = r"paddle\..*(initializer|layer_helper_base)"


def _number(value: Any) -> Any:
    return value.numpy() if hasattr(value, "numpy") else value


def _first(value: Any) -> Any:
    """The first tensor of an operator's inputs or outputs, however the release packs them."""
    if isinstance(value, dict):
        value = value["X"] if "X" in value else value["Out"]
    return _first(value[0]) if isinstance(value, (list, tuple)) else value


def _watch_dropout(session: Session) -> None:
    def mean(x: Any, rate: float, is_on: bool, mode: str, by_channel: bool = False) -> Any:
        if not in_dygraph():
            x = idle_dropout(x, rate, is_on)
        elif is_on:
            session.randomness.drop(rate, int(np.prod(x.shape)), by_channel)
        return x if "upscale" in mode else x * (1.0 - rate)

    def dropout(original: Any, *args: Any, **kwargs: Any) -> Any:
        given = arguments(original, args, kwargs)
        rate = given.get("p", given.get("dropout_prob"))
        if not isinstance(rate, (int, float, np.floating)) or not 0 < rate < 1:
            return original(*args, **kwargs)
        if "is_test" not in given:
            mode, by_channel = given.get("mode", "upscale"), given.get("axis") is not None
            return mean(given["x"], float(rate), given["training"], mode, by_channel)
        is_on = not given["is_test"]
        if in_dygraph() and (is_1x() or given["is_test"] is None):
            is_on = core("framework._dygraph_tracer")()._train_mode
        return mean(given["x"], float(rate), is_on, given["dropout_implementation"])

    def old_layer(original: Any, layer: Any, input: Any) -> Any:
        is_on = layer.training if in_dygraph() else not layer._is_test
        return mean(input, layer._dropout_prob, is_on, layer._dropout_implementation)

    def recurrent(original: Any, layer: Any, *args: Any, **kwargs: Any) -> Any:
        with without_dropout(layer):
            result = original(layer, *args, **kwargs)
        for _ in range(layer.num_layers - 1 if layer.dropout else 0):
            result = (mean(result[0], layer.dropout, layer.training, "upscale"), *result[1:])
        return result

    functions = find_all(*_DROPOUTS, "paddle.nn.functional.alpha_dropout")
    wrap_everywhere(session.journal, "paddle", [(function, dropout) for function in functions])
    wrap(session.journal, find("paddle.fluid.dygraph.Dropout"), "forward", old_layer)
    wrap(session.journal, find("paddle.nn.layer.rnn.RNNBase"), "forward", recurrent)


def _watch_draws(session: Session, static: Static) -> None:
    def numbers(family: str, given: dict[str, Any], shape: Any) -> Any:
        standard = session.randomness.draw("normal" if family == "normal" else "uniform", shape)
        if family == "randperm":
            return standard.argsort()
        if family == "bernoulli":
            return standard >= 1 - _number(given["x"] if given.get("p") is None else given["p"])
        if family == "randint":
            low, high = (
                (0, given["low"]) if given["high"] is None else (given["low"], given["high"])
            )
            return low + np.floor(standard * (high - low))
        scale, shift = line(family, {name: _number(value) for name, value in given.items()})
        return standard * scale + shift

    def line(family: str, given: dict[str, Any]) -> tuple[Any, Any]:
        if family == "normal":
            return given.get("std", 1.0), given.get("mean", 0.0)
        return given.get("max", 1.0) - given.get("min", 0.0), given.get("min", 0.0)

    def drawing(family: str) -> Around:
        def around(original: Any, *args: Any, **kwargs: Any) -> Any:
            with session.journal.deaf():
                result = original(*args, **kwargs)
            if is_within(_INITIALIZERS):
                return result
            given = arguments(original, args, kwargs)
            with session.journal.observing():
                if in_dygraph():
                    own = result.numpy()
                    result.set_value(numbers(family, given, own.shape).astype(own.dtype))
                elif family in ("normal", "uniform"):
                    static.shared_draws += 1
                    session.journal.notice("drawn", family)
                    scale, shift = line(family, given)
                    result = shared_draws(result, family, static.shared_draws) * scale + shift
            return result

        return around

    homes = ("paddle.tensor.random", "paddle.fluid.layers")
    pairs = [
        (function, drawing(family))
        for family, names in _FAMILIES.items()
        for name in names
        for suffix in ("", "_batch_size_like")
        for function in find_all(*(f"{home}.{name}{suffix}" for home in homes))
    ]
    wrap_everywhere(session.journal, "paddle", pairs)


def _notice_the_rest(session: Session) -> None:
    """In dygraph mode. The operators of a static program are read from it."""
    journal = session.journal

    def dropped(before: Any, after: Any) -> None:
        if in_dygraph() and not journal.noticed("dropout", "dropout"):
            with journal.observing():
                if np.any((_first(after).numpy() == 0) & (_first(before).numpy() != 0)):
                    journal.notice("dropout", "dropout")

    def drew(name: str) -> None:
        if in_dygraph() and not is_within(_INITIALIZERS):
            journal.notice("random", name)

    def dropout(original: Any, *args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        if args:
            dropped(args[0], result)
        return result

    def drawing(name: str) -> Around:
        def around(original: Any, *args: Any, **kwargs: Any) -> Any:
            drew(name)
            return original(*args, **kwargs)

        return around

    def trace_op(
        original: Any, tracer: Any, type: str, inputs: Any, outputs: Any, *args: Any, **kwargs: Any
    ) -> Any:
        result = original(tracer, type, inputs, outputs, *args, **kwargs)
        if type == "dropout":
            dropped(inputs, outputs)
        elif type in RANDOM_OPERATORS:
            drew(type)
        return result

    for operators in find_all("paddle.fluid.core.ops", "paddle._C_ops", "paddle._legacy_C_ops"):
        wrap(journal, operators, "dropout", dropout)
        for name in RANDOM_OPERATORS:
            wrap(journal, operators, name, drawing(name))
    wrap(journal, core("dygraph.tracer.Tracer"), "trace_op", trace_op)


def _watch_seeds(session: Session) -> None:
    # Up to 1.8 there is no generator to seed: a program's seed makes all its draws alike.
    seeds = find_all("paddle.seed")
    for seed in seeds:
        seed(SEED)
    wrap_everywhere(session.journal, "paddle", [(s, session.randomness.seeding) for s in seeds])

    def watched(plain: Any) -> property:
        def set_seed(program: Any, seed: Any) -> None:
            if seed and session.journal.listening:
                session.journal.notice("seed", "framework")
            plain.fset(program, seed)

        return property(plain.fget, set_seed)

    for owner in (core("framework.Program"), *find_all("paddle.pir.Program")):
        if hasattr(owner, "random_seed"):
            owner.random_seed = watched(owner.random_seed)


def watch(session: Session, static: Static) -> None:
    _watch_seeds(session)
    _notice_the_rest(session)
    _watch_dropout(session)
    _watch_draws(session, static)
    wrap(session.journal, find("paddle.io.RandomSampler"), "__iter__", session.randomness.sampling)
