"""Keeps a following run at the old run's weights, and measures how each step moves them.

The old run leads: it saves its starting weights, and its gradients and weights at every step. The
new run, and a control run, load them once their own have been measured. So rounding cannot build
up from step to step, and both optimizers are given the very same gradients.

A script may create a weight late, or overwrite it from a checkpoint. So until the weight first
takes part in training, the old run saves it before every use, and a following run loads it.
"""

from __future__ import annotations

import os
import shutil
from typing import Any, Callable, Iterable

import numpy as np

from .arrays import checksum, distribution, rounding, shaken, summary
from .checkpoints import Checkpoints
from .journal import Journal

# Steps that do not fit in this many bytes, or in half of the free disk, start from their own state.
_DISK = 8 << 30


class Weight:
    def __init__(
        self, read: Callable[[], Any], write: Callable[[Any], None], facts: dict[str, Any]
    ) -> None:
        self._read, self._write, self.facts = read, write, facts
        self.index: int = facts["index"]
        self.trainable: bool = facts["trainable"]
        self.is_transposed = False
        self.settled = False
        self.checksum: int | None = None
        # As the last step left it.
        self.last: Any = None

    def turned(self, array: Any) -> Any:
        """From its own layout to its partner's, or back."""
        return array.T if self.is_transposed else array

    def read(self) -> Any:
        return np.ascontiguousarray(self.turned(self._read()))

    def write(self, value: Any) -> None:
        self._write(np.ascontiguousarray(self.turned(value)).reshape(self.facts["shape"]))


class Weights:
    def __init__(self, journal: Journal, checkpoints: Checkpoints) -> None:
        self._journal, self._checkpoints, plan = journal, checkpoints, journal.plan
        self._folder: str = plan["weights"]
        self.leading: bool = plan["leading"]
        self._offered: list[dict[str, Any]] = plan["offered"]
        self._pairs: dict[str, int] | None = plan["pairs"]
        self._room = min(_DISK, shutil.disk_usage(self._folder).free // 2)
        self.all: list[Weight] = []
        self._uses = 0

    def add(self, read: Callable[[], Any], write: Callable[[Any], None], **facts: Any) -> Weight:
        """The facts include ``name``, ``trainable`` and ``rank``, its order of creation."""
        index, shape = len(self.all), list(read().shape)
        weight = Weight(read, write, {"index": index, "trainable": facts["trainable"]})
        weight.is_transposed = index in self._journal.plan["transposed"]
        self.describe(weight, shape=shape, source=self._source(index, shape), **facts)
        self.all.append(weight)
        return weight

    def describe(self, weight: Weight, **facts: Any) -> None:
        weight.facts.update(facts)
        if self._journal.measuring:
            self._journal.write("weight", index=weight.index, **facts)

    def used(self, weight: Weight) -> None:
        if "used" not in weight.facts:
            self.describe(weight, used=self._uses)
            self._uses += 1

    def _source(self, index: int, shape: list[int]) -> int | None:
        """Without pairs this is a guess, which the command checks once it has seen both models."""
        if self._pairs is not None:
            return self._pairs.get(str(index))
        for offer in self._offered:
            if [n for n in offer["shape"] if n != 1] == [n for n in shape if n != 1]:
                self._offered.remove(offer)
                return int(offer["index"])
        return None

    def save(self, moment: str, weight: Weight, value: Any) -> None:
        self._room -= value.nbytes
        if self._room > 0 or moment in ("start", "evaluation"):
            np.save(os.path.join(self._folder, f"{moment}-{weight.index}.npy"), value)
        else:
            self._journal.notice("disk", "full")

    def load(self, moment: str, weight: Weight, like: Any) -> Any:
        """The partner's value at that moment, or None."""
        path = os.path.join(self._folder, f"{moment}-{weight.facts['source']}.npy")
        if not os.path.exists(path):
            return None
        return np.load(path).astype(like.dtype, copy=False).reshape(like.shape)

    def share(self, moment: str, weight: Weight, value: Any) -> Any:
        """Saves the weight, or loads it. Returns the value that it has afterwards."""
        if self.leading:
            self.save(moment, weight, value)
            return value
        saved = self.load(moment, weight, value)
        if saved is None:
            return value
        if self._journal.plan["shake"] and weight.trainable:
            saved = shaken(saved, self._journal.plan["shake"])
        weight.write(saved)
        return saved

    def hand_over(self, weights: Iterable[Weight]) -> None:
        for weight in weights:
            if weight.settled or not self._journal.measuring:
                continue
            value = weight.read()
            if checksum(value) != weight.checksum:
                self._describe_start(weight, value)
                weight.checksum = checksum(self.share("start", weight, value))

    def _describe_start(self, weight: Weight, value: Any) -> None:
        loaded = weight.facts.get("loading") or self._checkpoints.line_that_read(value)
        # Running statistics move as soon as they are used.
        if value.size and (weight.trainable or loaded or "used" not in weight.facts):
            size, sketch = summary(value)
            # The script may have worked this value out from one that was copied in.
            was_copied = weight.checksum is not None and weight.facts["source"] is not None
            start = {"norm": size, "sketch": sketch, "loaded": loaded, **distribution(value)}
            self.describe(weight, start={"is_own": not was_copied or bool(loaded), **start})

    def settle(self, weights: Iterable[Weight]) -> None:
        """Training has used these. It is too late to load one that has changed unseen."""
        for weight in weights:
            if weight.trainable and not weight.settled:
                if self.leading:
                    self.hand_over([weight])
                elif checksum(weight.read()) != weight.checksum:
                    self.describe(weight, overwritten=True)
            weight.settled = True


def _change(now: Any, before: Any) -> list[Any] | None:
    if np.array_equal(now, before):
        return None
    with np.errstate(all="ignore"):
        change = now - before
        return [*summary(change), rounding(now, change)]


class Movement:
    """What happens to some weights between its creation and ``measure``."""

    def __init__(self, weights: Weights, watched: Iterable[Weight]) -> None:
        self._weights, self._watched = weights, list(watched)
        self._outside = {}
        for weight in self._watched:
            if weight.trainable:
                before, weight.last = weight.last, weight.read()
                change = None if before is None else _change(weight.last, before)
                if change:
                    self._outside[weight.index] = change

    def measure(self, step: int) -> dict[str, Any]:
        updates, statistics = {}, {}
        for weight in self._watched:
            now = weight.read()
            if not weight.trainable:
                # Batch norm changes its running statistics in the forward pass, not in the step.
                statistics[weight.index] = [*summary(now), checksum(now) != weight.checksum]
                continue
            change = _change(now, weight.last)
            if change:
                updates[weight.index] = change
            if change or not self._weights.leading:
                weight.last = self._weights.share(f"after-{step}", weight, now)
        return {"updates": updates, "statistics": statistics, "outside": self._outside}
