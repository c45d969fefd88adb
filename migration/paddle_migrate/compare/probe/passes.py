"""Each pass through a model, and the way from the last step to the script's first evaluation.

A pass is an outermost call of a layer, or a run of a static program. Most scripts evaluate only
after an epoch. So after the last step the training loader is cut short, and the script runs on
for a little while. Its first pass from a new place is taken to be the evaluation.
"""

from __future__ import annotations

import threading
import time
from collections import Counter
from typing import Any, Callable, Hashable, Iterable, Iterator

from .arrays import checksum, fingerprint
from .journal import Journal
from .places import here
from .randomness import Randomness, generators
from .tracing import Tracer
from .weights import Weight, Weights

_PASSES_PER_STEP = 32
_PASSES_PER_PLACE = 2
_TENSORS_PER_PASS = 8
# The old run's time to reach an evaluation: CPU seconds, or this share of what the steps took.
_SECONDS = 1.5
_SHARE = 0.2
_STEPS_BEFORE = "_paddle_migrate_steps_before"

Arrays = Callable[[], Iterable[Any]]


def _fingerprints(arrays: Arrays) -> list[list[float]]:
    numbers = (array for array in arrays() if array.size and array.dtype.kind in "biuf")
    return [fingerprint(array) for _, array in zip(range(_TENSORS_PER_PASS), numbers)]


class Passes:
    def __init__(
        self, journal: Journal, weights: Weights, randomness: Randomness, tracer: Tracer
    ) -> None:
        self._journal, self._weights, self._randomness = journal, weights, randomness
        self._tracer = tracer
        self._places: set[Hashable] = set()
        self._in_step: Counter[Hashable] = Counter()
        self._number = 0
        self._is_evaluating = False
        self._deadline = 0.0
        self.steps = 0
        journal.contributors.append(self._next_step)
        if journal.plan["overtime"] is not None:
            journal.after_last_step = self._run_on

    def _next_step(self) -> dict[str, Any]:
        self._in_step, self._number = Counter(), 0
        self.steps += 1
        return {}

    def _run_on(self) -> None:
        seconds = max(_SECONDS, _SHARE * time.process_time(), self._journal.plan["overtime"])
        self._deadline = time.process_time() + seconds
        self._journal.write("overtime", seconds=seconds)
        # For a script that waits, and so spends no CPU time.
        watchdog = threading.Timer(10 * seconds, self._journal.end, ["stopped"])
        watchdog.daemon = True
        watchdog.start()

    def unmeasured_step(self) -> None:
        self.steps += 1
        if self._is_evaluating or time.process_time() > self._deadline:
            self._journal.end("stopped")

    def _has_ended(self, steps_before: int) -> bool:
        return not self._journal.measuring and self.steps > steps_before

    def next_batch(self, original: Any, loader: Any) -> Any:
        """Around ``__next__``. A loader is the training one if a step followed its first batch."""
        try:
            if self._has_ended(vars(loader).setdefault(_STEPS_BEFORE, self.steps)):
                raise StopIteration
            return original(loader)
        except StopIteration:
            del vars(loader)[_STEPS_BEFORE]
            raise

    def batches(self, source: Iterable[Any]) -> Iterator[Any]:
        """The same for a reader."""
        steps_before = self.steps
        for batch in source:
            yield batch
            if self._has_ended(steps_before):
                return

    def begin(
        self, place: Hashable, learns: bool, weights: list[Weight], inputs: Arrays
    ) -> Callable[[Arrays], None] | None:
        """Returns what to call with the outputs, if this pass is one to write down."""
        if self._journal.measuring:
            self._places.add(place)
            self._in_step[place] += 1
            if self._in_step[place] > _PASSES_PER_PLACE or self._number >= _PASSES_PER_STEP:
                return None
        elif not self._is_part_of_evaluation(place):
            return None
        self._number += 1
        fields: dict[str, Any] = {"step": self._journal.count + 1, "number": self._number}
        fields.update(learns=learns, at=here(), inputs=_fingerprints(inputs), weights=len(weights))
        if not self._journal.measuring:
            fields["history"] = [self.steps, generators()]
        statistics = [w for w in weights if not w.trainable and len(w.facts["shape"]) == 1]
        before = [checksum(weight.read()) for weight in statistics]
        dropped = self._randomness.dropped.copy()
        self._tracer.current_pass = self._number

        def finish(outputs: Arrays) -> None:
            self._tracer.finish_pass()
            self._journal.write(
                "pass",
                outputs=_fingerprints(outputs),
                moves_statistics=before != [checksum(weight.read()) for weight in statistics],
                dropout=self._randomness.dropped - dropped,
                **fields,
            )

        return finish

    def _is_part_of_evaluation(self, place: Hashable) -> bool:
        if place in self._places:
            if self._is_evaluating or time.process_time() > self._deadline:
                self._journal.end("stopped")
            return False
        if self._number >= _PASSES_PER_STEP:
            self._journal.end("stopped")
        if not self._is_evaluating:
            self._is_evaluating = True
            # The runs may have trained on for different lengths of time.
            has_run_on = self.steps > self._journal.limit
            self._journal.write("evaluation", has_run_on=has_run_on)
            if self._weights.leading or has_run_on or self._journal.plan["has_run_on"]:
                for weight in self._weights.all:
                    self._weights.share("evaluation", weight, weight.read())
        self._places.add(place)
        return True
