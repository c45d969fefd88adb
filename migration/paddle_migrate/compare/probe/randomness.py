"""Makes chance the same in both runs: seeds, shuffles, random operators and dropout.

Dropout is replaced by its mean, and its rates are written down, so that they can be compared.
"""

from __future__ import annotations

import random
import zlib
from collections import Counter
from contextlib import contextmanager
from typing import Any, Iterator

import numpy as np

from .journal import Journal
from .patching import Around, wrap

# Not one that a script is likely to choose, or a lost seed would go unseen.
SEED = 1_607_040_811


@contextmanager
def undisturbed() -> Iterator[None]:
    """Hides the numbers that one release draws as it is imported, and another does not."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


@contextmanager
def without_dropout(layer: Any) -> Iterator[None]:
    """For a recurrent layer, whose fused kernel drops out between its layers."""
    rate, layer.dropout = layer.dropout, 0.0
    try:
        yield
    finally:
        layer.dropout = rate


def _has_numpy_drawn() -> bool:
    states: Any = [np.random.get_state(), np.random.RandomState(SEED).get_state()]
    return not np.array_equal(states[0][1], states[1][1])


def generators() -> int:
    """A checksum of the state of ``random`` and ``numpy.random``."""
    state: Any = np.random.get_state()
    return zlib.crc32(repr((random.getstate(), state[1].tobytes(), state[2])).encode())


def draws(family: str, size: int, *key: object) -> Any:
    """The same standard normal or uniform numbers for the same key, in any run."""
    source = np.random.RandomState(zlib.crc32(repr((family, size, *key)).encode()))
    return source.standard_normal(size) if family == "normal" else source.random_sample(size)


class Randomness:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._draws: Counter[str] = Counter()
        self._epochs: Counter[int] = Counter()
        # By rate, how much has gone through an active dropout since the run began.
        self.dropped: Counter[str] = Counter()
        self._dropped_before: Counter[str] = Counter()
        journal.contributors.append(self._of_this_step)

    def _of_this_step(self) -> dict[str, Any]:
        if not self._journal.count and _has_numpy_drawn():
            self._journal.notice("drawn", "numpy.random")
        found = {"draws": self._draws, "dropout": sorted(self.dropped - self._dropped_before)}
        self._draws, self._dropped_before = Counter(), self.dropped.copy()
        return found

    def watch(self) -> None:
        """Seeds ``random`` and ``numpy.random``, and keeps the script from asking for entropy."""
        random.seed(SEED)
        np.random.seed(SEED)
        seeds = random.Random(SEED)

        def seeding(name: str) -> Around:
            def around(original: Any, *args: Any, **kwargs: Any) -> Any:
                if all(value is None for value in (*args, *kwargs.values())):
                    return original(seeds.getrandbits(32))
                if original.__name__ == "seed":
                    self._journal.notice("seed", name)
                return original(*args, **kwargs)

            return around

        def shuffling(name: str) -> Around:
            def around(original: Any, *args: Any, **kwargs: Any) -> Any:
                self._journal.notice("shuffle", name)
                return original(*args, **kwargs)

            return around

        for module, name in ((random, "seed"), (np.random, "seed"), (np.random, "default_rng")):
            wrap(self._journal, module, name, seeding(module.__name__))
        shuffles = (random, "shuffle"), (np.random, "shuffle"), (np.random, "permutation")
        for module, name in shuffles:
            wrap(self._journal, module, name, shuffling(f"{module.__name__}.{name}"))

    def seeding(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        """Around whatever seeds the framework's own generator."""
        self._journal.notice("seed", "framework")
        return original(*args, **kwargs)

    def sampling(self, original: Any, sampler: Any) -> Any:
        """Around ``RandomSampler.__iter__``. The order is that of DistributedBatchSampler."""
        size = len(sampler.data_source)
        if sampler.replacement or sampler.num_samples != size or _is_iterator(sampler.generator):
            return original(sampler)
        self._journal.notice("shuffle", "RandomSampler")
        self._epochs[size] += 1
        return iter(np.random.RandomState(self._epochs[size] - 1).permutation(size).tolist())

    def draw(self, family: str, shape: Any) -> Any:
        """The nth draw of a size in a step is the same in both runs, whatever else they draw."""
        size = int(np.prod(shape))
        self._journal.notice("drawn", family)
        key = f"{family} [{size}]"
        self._draws[key] += 1
        return draws(family, size, self._journal.count, self._draws[key]).reshape(tuple(shape))

    def drop(self, rate: float, amount: int, by_channel: bool = False) -> None:
        if rate > 0:
            name = f"{rate:.4g}" + " (2D)" * by_channel
            self._journal.notice("dropout off", name)
            self.dropped[name] += amount


def _is_iterator(generator: Any) -> bool:
    """Paddle's ``generator`` yields the indexes themselves. torch's is a source of chance."""
    return hasattr(generator, "__next__")
