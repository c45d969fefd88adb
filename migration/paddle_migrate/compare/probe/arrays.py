"""Small summaries of large arrays, the same under every version of NumPy."""

from __future__ import annotations

from typing import Any, Iterator

import numpy as np

_BUCKETS = 64
_CHUNK = 1 << 18
_SIGNS = np.random.RandomState(0).randint(0, 2, _CHUNK) * 2.0 - 1.0


def _chunks(array: Any) -> Iterator[Any]:
    """In float64, a piece at a time, so that a large table is never held at twice its size."""
    flat = np.asarray(array).reshape(-1)
    for start in range(0, flat.size, _CHUNK):
        yield flat[start : start + _CHUNK].astype(np.float64)


def norm(array: Any) -> float:
    with np.errstate(all="ignore"):
        return float(np.sqrt(sum(np.square(chunk).sum() for chunk in _chunks(array))))


def sketch(array: Any) -> list[float]:
    """A count sketch: two sketches are about as far apart as their arrays, to within 10% or so."""
    total = np.zeros(_BUCKETS)
    with np.errstate(all="ignore"):
        for number, chunk in enumerate(_chunks(array)):
            signed = np.append(chunk * _SIGNS[: chunk.size], np.zeros(-chunk.size % _BUCKETS))
            total += np.roll(signed.reshape(-1, _BUCKETS).sum(axis=0), number)
    return [float(x) for x in total[: np.size(array)]]


def fingerprint(array: Any) -> list[float]:
    """The number of elements, then a sketch, which changes with their order."""
    return [array.size, *sketch(array)]


def rounding(array: Any) -> float:
    """How far two right results can be apart, once each is stored in this array's type."""
    return float(np.finfo(array.dtype).eps) * norm(array) if array.dtype.kind == "f" else 0.0


def norm_of_rows(values: Any, rows: Any) -> float:
    """Of a sparse gradient, in which a row may come more than once."""
    distinct, where = np.unique(np.asarray(rows), return_inverse=True)
    merged = np.zeros((len(distinct), *values.shape[1:]))
    np.add.at(merged, where, values)
    return norm(merged)
