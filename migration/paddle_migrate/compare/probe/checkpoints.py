"""Which values the script has read from files that were there before it started."""

from __future__ import annotations

import pickle
from typing import Any

import numpy as np

from .arrays import contents
from .files import Files
from .journal import Journal
from .patching import wrap
from .places import here


class Checkpoints:
    def __init__(self, journal: Journal, files: Files) -> None:
        self._journal, self._files = journal, files
        self._lines: dict[int, list[str]] = {}

    def watch(self) -> None:
        wrap(self._journal, pickle, "load", self.reading)
        wrap(self._journal, np, "load", self.reading)
        wrap(self._journal, np.lib.npyio.NpzFile, "__getitem__", self.reading)

    def reading(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        source = next(iter((*args, *kwargs.values())), None)
        if isinstance(source, np.lib.npyio.NpzFile):
            source = source.zip and source.zip.filename
        elif hasattr(source, "read"):
            source = getattr(source, "name", None)
        if not self._journal.count and self._files.is_from_before(source):
            with self._journal.observing():
                self._remember(result, here())
        return result

    def _remember(self, value: Any, at: list[str]) -> None:
        if isinstance(value, np.ndarray) and value.shape == () and value.dtype == object:
            value = value.item()
        if isinstance(value, (dict, tuple)):
            for item in value.values() if isinstance(value, dict) else value:
                self._remember(item, at)
        elif hasattr(value, "detach") and str(getattr(value, "dtype", "")).endswith("float32"):
            self._remember(value.detach().cpu().numpy(), at)
        elif type(value) is np.ndarray and value.dtype.kind == "f":
            self._lines.setdefault(contents(value), at)

    def line_that_read(self, array: Any) -> list[str] | None:
        return self._lines.get(contents(array)) if self._lines else None
