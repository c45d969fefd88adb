"""Fetching more from ``Executor.run`` than the script asked for."""

from __future__ import annotations

from typing import Any

import numpy as np

from .homes import is_new_ir


def fetch_key(fetch: Any) -> Any:
    if isinstance(fetch, str):
        return fetch
    return fetch.id if is_new_ir(fetch) else fetch.name


def _has_result(fetch: Any) -> bool:
    """What minimize returns may be in a fetch list, to choose an optimizer. It gives no result."""
    return isinstance(fetch, str) or hasattr(fetch, "dtype")


class Fetches:
    """The script's fetch list, followed by what the probe wants besides.

    Nothing is asked for twice: a data-parallel run would return it at twice the length.
    """

    def __init__(self, asked: Any, wanted: list[Any]) -> None:
        if not isinstance(asked, (list, tuple)):
            asked = [] if asked is None else [asked]
        self.all = list(asked)
        flat = [part for item in asked for part in (item if isinstance(item, list) else [item])]
        self._keys = [fetch_key(fetch) for fetch in flat if _has_result(fetch)]
        self._own = len(self._keys)
        self._results: dict[Any, Any] = {}
        for fetch in wanted:
            if fetch is not None and fetch_key(fetch) not in self._keys:
                self._keys.append(fetch_key(fetch))
                self.all.append(fetch)

    def take(self, results: Any) -> Any:
        """Returns the script's share."""
        self._results = dict(zip(self._keys, results or ()))
        return results and results[: self._own]

    def parts(self, fetch: Any) -> list[Any]:
        """As Paddle returned it: one for each device, or one for all."""
        result = self._results[fetch_key(fetch)]
        return result if isinstance(result, list) else [result]

    def __getitem__(self, fetch: Any) -> Any:
        return np.concatenate([np.atleast_1d(np.array(part)) for part in self.parts(fetch)])
