"""Small summaries of large arrays, the same under every version of NumPy."""

from __future__ import annotations

import zlib
from typing import Any, Iterator

import numpy as np

_BUCKETS = 64
_CHUNK = 1 << 16
_SIGNS = np.random.RandomState(0).randint(0, 2, _CHUNK) * 2.0 - 1.0


def _chunks(array: Any) -> Iterator[Any]:
    """In float64, a piece at a time, so that a large table is never held at twice its size."""
    flat = np.asarray(array).reshape(-1)
    for start in range(0, flat.size, _CHUNK):
        yield flat[start : start + _CHUNK].astype(np.float64)


def norm(array: Any) -> float:
    return float(np.sqrt(sum(np.einsum("i,i", chunk, chunk) for chunk in _chunks(array))))


def products(first: Any, second: Any) -> list[float]:
    """The dot product of the two, and that of the second with itself."""
    pairs = zip(_chunks(first), _chunks(second))
    found = [(np.einsum("i,i", a, b), np.einsum("i,i", b, b)) for a, b in pairs]
    return [float(sum(column)) for column in zip(*found)] or [0.0, 0.0]


def summary(array: Any) -> list[Any]:
    """The norm and a count sketch. Two sketches are as far apart as their arrays, to about 10%."""
    squares, total = 0.0, np.zeros(_BUCKETS)
    with np.errstate(all="ignore"):
        for number, chunk in enumerate(_chunks(array)):
            squares += np.einsum("i,i", chunk, chunk)
            if chunk.size % _BUCKETS:
                chunk = np.append(chunk, np.zeros(-chunk.size % _BUCKETS))
            chunk *= _SIGNS[: chunk.size]
            sums = chunk.reshape(-1, _BUCKETS).sum(axis=0)
            total += np.roll(sums, number) * _SIGNS[number % _CHUNK] if number else sums
    return [float(np.sqrt(squares)), total[: np.size(array)].tolist()]


def fingerprint(array: Any) -> list[float]:
    """The number of elements, then a sketch, which changes with their order."""
    return [array.size, *summary(array)[1]]


def checksum(array: Any) -> int:
    return zlib.crc32(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)


def contents(array: Any) -> int:
    """A checksum that a transposition, or a conversion to float32, leaves as it is."""
    bits = np.asarray(array, np.float32).view(np.uint32)
    return int(bits.sum(dtype=np.uint64)) + int(array.size)


def distribution(array: Any) -> dict[str, float]:
    """The mean, the standard deviation and the mean distance from the mean, of a sample."""
    flat = array.reshape(-1)
    if flat.size > _CHUNK:
        flat = flat[np.linspace(0, flat.size - 1, _CHUNK).astype(int)]
    with np.errstate(all="ignore"):
        mean = flat.mean(dtype=np.float64)
        distances = np.abs(flat.astype(np.float64) - mean)
        std = norm(distances) / np.sqrt(flat.size)
        return {"count": flat.size, "mean": mean, "std": std, "spread": distances.mean()}


def rounding(now: Any, change: Any) -> float:
    """How far two right results can be apart, once each is stored in this array's type."""
    if now.dtype.kind != "f":
        return 0.0
    # Only of the elements that moved, which in an embedding are few.
    moved = change != 0
    is_dense = np.count_nonzero(moved) > 0.9 * moved.size
    return float(np.finfo(now.dtype).eps) * norm(now if is_dense else now[moved])


def shaken(array: Any, amount: float) -> Any:
    """Each element, made larger or smaller by that share of itself."""
    factors = (1 + amount * _SIGNS[: min(array.size, _CHUNK - 1)]).astype(array.dtype)
    return array * np.resize(factors, array.shape)


def dense(values: Any, rows: Any, height: int) -> Any:
    """Of a sparse gradient, in which a row may come more than once."""
    merged = np.zeros((height, *values.shape[1:]), values.dtype)
    np.add.at(merged, np.asarray(rows, int), values)
    return merged
