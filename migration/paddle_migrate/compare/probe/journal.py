"""The record of one run, as JSON lines. It also ends the run."""

from __future__ import annotations

import json
import os
import sys
import threading
import traceback
from contextlib import contextmanager, suppress
from typing import Any, Callable, Iterator, NoReturn

from .arrays import fingerprint
from .places import here

# An evaluation between two steps can feed any number of batches. The last ones are the step's.
_INPUTS_KEPT = 64


class Journal:
    def __init__(self, plan: dict[str, Any]) -> None:
        self.plan = plan
        self.limit: int = plan["steps"]
        self.count = 0
        # Each returns some fields of a step, and starts counting afresh.
        self.contributors: list[Callable[[], dict[str, Any]]] = []
        self.after_last_step: Callable[[], None] = lambda: self.end("stopped")
        self._process = os.getpid()
        self._thread = threading.local()
        self._noticed: set[tuple[str, str]] = set()
        self._inputs: list[Any] = []

    @property
    def listening(self) -> bool:
        """False in a forked data worker, and for the probe's own calls of the framework."""
        return os.getpid() == self._process and not getattr(self._thread, "deaf", False)

    @property
    def measuring(self) -> bool:
        """False once the last step is over, when the script runs on to its first evaluation."""
        return self.count < self.limit

    @contextmanager
    def deaf(self) -> Iterator[None]:
        was, self._thread.deaf = getattr(self._thread, "deaf", False), True
        try:
            yield
        finally:
            self._thread.deaf = was

    @contextmanager
    def observing(self) -> Iterator[None]:
        """Around the probe's own work, whose faults the script must not catch or be blamed for."""
        try:
            with self.deaf():
                yield
        except Exception:
            self.end("unobservable", error=traceback.format_exc())

    def write(self, event: str, **fields: Any) -> None:
        if os.getpid() == self._process:
            with self.deaf(), open(self.plan["journal"], "a", encoding="utf-8") as file:
                file.write(json.dumps({"event": event, **fields}) + "\n")

    def notice(self, kind: str, name: str) -> None:
        """Something that the script did, with the step and the line where it first did so."""
        if self.measuring and (kind, name) not in self._noticed:
            self._noticed.add((kind, name))
            self.write("notice", kind=kind, name=name, step=self.count + 1, at=here())

    def noticed(self, kind: str, name: str) -> bool:
        return (kind, name) in self._noticed

    def fed(self, array: Any) -> None:
        if self.measuring and array.size and array.dtype.kind in "biuf":
            self._inputs = [*self._inputs[1 - _INPUTS_KEPT :], [fingerprint(array), here()]]

    def step(self, **fields: Any) -> None:
        for contribute in self.contributors:
            fields.update(contribute())
        self.write("step", inputs=self._inputs, at=here(), **fields)
        self._inputs = []
        self.count += 1
        if not self.measuring:
            self.after_last_step()

    def end(self, how: str, **fields: Any) -> NoReturn:
        """Leaves at once: a script could catch an exception, and 1.7.2 can hang as Python exits."""
        self.write("end", how=how, **fields)
        for stream in (sys.stdout, sys.stderr):
            with suppress(Exception):
                stream.flush()
        os._exit(0)
