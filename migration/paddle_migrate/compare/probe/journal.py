"""The record of one run, as JSON lines. It also ends the run."""

from __future__ import annotations

import json
import os
import sys
import threading
import traceback
from contextlib import contextmanager, suppress
from typing import Any, Iterator, NoReturn

from .arrays import fingerprint

# An evaluation between two steps can feed any number of batches. The last ones are the step's.
_INPUTS_KEPT = 64


class Journal:
    def __init__(self, path: str, limit: int) -> None:
        self.path, self.limit, self.count = path, limit, 0
        self._process = os.getpid()
        self._thread = threading.local()
        self._noticed: set[tuple[str, str]] = set()
        self._inputs: list[list[float]] = []

    @property
    def listening(self) -> bool:
        """False in a forked data worker, and for the probe's own calls of Paddle."""
        return os.getpid() == self._process and not getattr(self._thread, "deaf", False)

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
            with open(self.path, "a", encoding="utf-8") as file:
                file.write(json.dumps({"event": event, **fields}) + "\n")

    def notice(self, kind: str, name: str) -> None:
        """Something that the script did, with the step that it first happened in."""
        if (kind, name) not in self._noticed:
            self._noticed.add((kind, name))
            self.write("notice", kind=kind, name=name, step=self.count + 1)

    def noticed(self, kind: str, name: str) -> bool:
        return (kind, name) in self._noticed

    def fed(self, array: Any) -> None:
        if array.size and array.dtype.kind in "biuf":
            self._inputs = [*self._inputs[1 - _INPUTS_KEPT :], fingerprint(array)]

    def step(self, **fields: Any) -> None:
        self.write("step", inputs=self._inputs, **fields)
        self._inputs = []
        self.count += 1
        if self.count >= self.limit:
            self.end("stopped")

    def end(self, how: str, **fields: Any) -> NoReturn:
        """Leaves at once: a script could catch an exception, and 1.7.2 can hang as Python exits."""
        self.write("end", how=how, **fields)
        for stream in (sys.stdout, sys.stderr):
            with suppress(Exception):
                stream.flush()
        os._exit(0)
