"""Writes down the output of every layer and operator, in the one step where the runs differ.

An operator is an outermost call of the framework. A layer of the framework that holds no other
layer counts as one operator.
"""

from __future__ import annotations

import threading
from collections import OrderedDict, deque
from typing import Any, Callable, Iterable

from .arrays import summary
from .journal import Journal
from .places import here

_OPERATORS_KEPT = 5000
# Outputs are held, so that their ids are not used again. Past this many bytes the oldest go.
_BYTES_HELD = 1 << 30


def measured(array: Any) -> dict[str, Any]:
    size, sketch = summary(array)
    # Whether a match with the other run says anything: zeros match any zeros.
    tells = array.dtype.kind == "f" and size > 0 and (array.size == 1 or array.min() < array.max())
    return {"shape": list(array.shape), "norm": size, "sketch": sketch, "tells": bool(tells)}


class Tracer:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        # The step, and the number of a pass within it, or None for the way to the loss.
        target: Any = journal.plan["trace"] or (None, None)
        self._step, self._pass = target
        self.is_wanted = self._step is not None
        self.current_pass = 0
        # For each layer that is running: its path, its class and the line that made it.
        self.layers: list[dict[str, Any]] = []
        self._depth = 0
        self._thread = threading.current_thread()
        self._operators: deque[dict[str, Any]] = deque(maxlen=_OPERATORS_KEPT)
        self._count = self._held = 0
        self._makers: OrderedDict[Any, tuple[int, Any, int]] = OrderedDict()

    @property
    def is_due(self) -> bool:
        return self._step == self._journal.count + 1 and self._pass in (None, self.current_pass)

    @property
    def is_outermost(self) -> bool:
        return not self._depth and threading.current_thread() is self._thread

    def hidden(self, call: Callable[[], Any]) -> Any:
        """What it calls is part of one operator."""
        self._depth += 1
        try:
            return call()
        finally:
            self._depth -= 1

    def makers(self, keys: Iterable[Any]) -> list[int]:
        return sorted({self._makers[key][0] for key in keys if key in self._makers})

    def describe(self, name: str, inputs: list[int], key: Any, output: Any, size: int) -> Any:
        """A new operator, which the caller measures and then adds."""
        self._count += 1
        self._held += size - self._makers.pop(key, (0, None, 0))[2]
        self._makers[key] = self._count, output, size
        while self._held > _BYTES_HELD:
            self._held -= self._makers.popitem(last=False)[1][2]
        layer = self.layers[-1] if self.layers else {}
        return {"number": self._count, "name": name, "inputs": inputs, "at": here(), **layer}

    def add(self, operator: dict[str, Any]) -> None:
        self._operators.append(operator)

    def finish(self, losses: list[int], **fields: Any) -> None:
        """At a backward pass, with the operators that made its losses."""
        if self.is_due and self._pass is None:
            self._write(roots=losses, **fields)

    def finish_pass(self) -> None:
        if self.is_due and self._pass is not None:
            self._write(roots=None)
            self._journal.end("traced")
        self.current_pass = 0

    def _write(self, **fields: Any) -> None:
        self._journal.write("trace", operators=list(self._operators), **fields)
        self._operators.clear()
