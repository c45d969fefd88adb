"""Randomness: what can be seeded alike in both runs is, and the rest is noticed."""

from __future__ import annotations

import random
import sys
from contextlib import contextmanager
from typing import Any, Iterator

import numpy as np

from .journal import Journal
from .patching import Around, core, find, find_all, in_dygraph, wrap

_SEED = 2020
# Operators that draw from Paddle's own generator, under their old and new names.
RANDOM_OPERATORS = frozenset(
    {
        *("bernoulli", "multinomial", "poisson", "randint", "randperm", "rrelu", "gumbel_softmax"),
        *("gaussian", "gaussian_random", "gaussian_random_batch_size_like"),
        *("uniform", "uniform_random", "uniform_random_batch_size_like"),
        *("truncated_gaussian_random", "nce", "sample_logits", "sampling_id"),
        *("random_crop", "shuffle_batch"),
    }
)


def seed_python(journal: Journal) -> None:
    """Seeds ``random`` and ``numpy.random``, and keeps the script from asking them for entropy."""
    random.seed(_SEED)
    np.random.seed(_SEED)
    seeds = random.Random(_SEED)

    def seeded(original: Any, *args: Any, **kwargs: Any) -> Any:
        if all(value is None for value in (*args, *kwargs.values())):
            return original(seeds.getrandbits(32))
        return original(*args, **kwargs)

    def shuffling(name: str) -> Around:
        def around(original: Any, *args: Any, **kwargs: Any) -> Any:
            journal.notice("shuffle", name)
            return original(*args, **kwargs)

        return around

    for module, name in ((random, "seed"), (np.random, "seed"), (np.random, "default_rng")):
        wrap(journal, module, name, seeded)
    for module, name in ((random, "shuffle"), (np.random, "shuffle"), (np.random, "permutation")):
        wrap(journal, module, name, shuffling(f"{module.__name__}.{name}"))


@contextmanager
def undisturbed() -> Iterator[None]:
    """Hides the numbers that one release draws as it is imported, and another does not."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def _initialising() -> bool:
    """Random starting weights are harmless, since they are copied."""
    frame: Any = sys._getframe()
    while frame is not None:
        module = frame.f_globals.get("__name__", "")
        if module.startswith("paddle.") and "initializer" in module:
            return True
        frame = frame.f_back
    return False


def _first(value: Any) -> Any:
    """The first tensor of an operator's inputs or outputs, however the release packs them."""
    if isinstance(value, dict):
        value = value["X"] if "X" in value else value["Out"]
    return _first(value[0]) if isinstance(value, (list, tuple)) else value


def watch_paddle(journal: Journal) -> None:
    """Watches the operators of dygraph mode. Those of a static program are read from it."""
    # Up to 1.8 there is no generator to seed: a program's seed makes all its draws alike.
    for seed in find_all("paddle.seed"):
        seed(_SEED)

    def dropped(before: Any, after: Any) -> None:
        if in_dygraph() and not journal.noticed("dropout", "dropout"):
            with journal.observing():
                if np.any((_first(after).numpy() == 0) & (_first(before).numpy() != 0)):
                    journal.notice("dropout", "dropout")

    def drew(name: str) -> None:
        if in_dygraph() and not _initialising():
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

    def recurrent(original: Any, layer: Any, *args: Any, **kwargs: Any) -> Any:
        # The fused kernel of LSTM and GRU drops out between layers without the dropout operator.
        if in_dygraph() and layer.training and layer.dropout > 0 and layer.num_layers > 1:
            journal.notice("dropout", type(layer).__name__)
        return original(layer, *args, **kwargs)

    for operators in find_all("paddle.fluid.core.ops", "paddle._C_ops", "paddle._legacy_C_ops"):
        wrap(journal, operators, "dropout", dropout)
        for name in RANDOM_OPERATORS:
            wrap(journal, operators, name, drawing(name))
    wrap(journal, core("dygraph.tracer.Tracer"), "trace_op", trace_op)
    wrap(journal, find("paddle.nn.layer.rnn.RNNBase"), "forward", recurrent)
