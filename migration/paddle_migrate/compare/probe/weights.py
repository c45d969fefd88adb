"""Hands the old run's starting weights to the new run, and measures how each step moves them.

A script may create a weight late, or overwrite it from a checkpoint. So until the weight first
takes part in training, the old run saves it before every use, and the new run loads it.
"""

from __future__ import annotations

import os
import zlib
from typing import Any, Callable, Iterable

import numpy as np

from .arrays import norm, rounding, sketch
from .journal import Journal


class Weight:
    def __init__(
        self, read: Callable[[], Any], write: Callable[[Any], None], facts: dict[str, Any]
    ) -> None:
        self.read, self.write, self.facts = read, write, facts
        self.index: int = facts["index"]
        self.trainable: bool = facts["trainable"]
        self.settled = False
        self.checksum: int | None = None


def _checksum(array: Any) -> int:
    return zlib.crc32(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)


class Weights:
    def __init__(self, journal: Journal, plan: dict[str, Any]) -> None:
        self._journal, self._folder = journal, plan["weights"]
        self._saving = plan["offered"] is None
        self._offered: list[dict[str, Any]] = plan["offered"] or []
        self._pairs: dict[str, int] | None = plan["pairs"]
        self._count = 0

    def add(
        self,
        name: str,
        rank: int,
        trainable: bool,
        read: Callable[[], Any],
        write: Callable[[Any], None],
    ) -> Weight:
        """``rank`` is its place in the order of creation."""
        shape = list(read().shape)
        facts = {"index": self._count, "name": name, "rank": rank, "trainable": trainable}
        weight = Weight(read, write, facts)
        self.describe(weight, shape=shape, source=self._source(self._count, shape))
        self._count += 1
        return weight

    def describe(self, weight: Weight, **facts: Any) -> None:
        weight.facts.update(facts)
        self._journal.write("weight", **weight.facts)

    def _source(self, index: int, shape: list[int]) -> int | None:
        """Without pairs this is a guess, which the command checks once it has seen both models."""
        if self._pairs is not None:
            return self._pairs.get(str(index))
        for offer in self._offered:
            if [n for n in offer["shape"] if n != 1] == [n for n in shape if n != 1]:
                self._offered.remove(offer)
                return int(offer["index"])
        return None

    def _path(self, index: int) -> str:
        return os.path.join(self._folder, f"{index}.npy")

    def hand_over(self, weights: Iterable[Weight]) -> None:
        for weight in weights:
            if weight.settled:
                continue
            value = weight.read()
            if _checksum(value) == weight.checksum:
                continue
            if self._saving:
                np.save(self._path(weight.index), value)
            elif weight.facts["source"] is not None:
                saved = np.load(self._path(weight.facts["source"]))
                value = saved.astype(value.dtype, copy=False).reshape(value.shape)
                weight.write(value)
            weight.checksum = _checksum(value)

    def settle(self, weights: Iterable[Weight]) -> None:
        """Training has used these. It is too late to load one that has changed unseen."""
        for weight in weights:
            if weight.trainable and not weight.settled:
                if self._saving:
                    self.hand_over([weight])
                elif _checksum(weight.read()) != weight.checksum:
                    self.describe(weight, overwritten=True)
            weight.settled = True


class Movement:
    """What happens to some weights between its creation and ``measure``."""

    def __init__(self, weights: Iterable[Weight]) -> None:
        self._before = [(weight, weight.read() if weight.trainable else None) for weight in weights]

    def measure(self) -> dict[str, Any]:
        updates, statistics = {}, {}
        while self._before:
            weight, before = self._before.pop()
            now = weight.read()
            if before is None:
                # Batch norm changes its running statistics in the forward pass, not in the step.
                moved = _checksum(now) != weight.checksum
                statistics[weight.index] = {"moved": moved, "sketch": sketch(now)}
            elif not np.array_equal(now, before):
                with np.errstate(all="ignore"):
                    change = now - before
                updates[weight.index] = {
                    "norm": norm(change),
                    "sketch": sketch(change),
                    "rounding": rounding(now[change != 0]),
                }
        return {"updates": updates, "statistics": statistics}
