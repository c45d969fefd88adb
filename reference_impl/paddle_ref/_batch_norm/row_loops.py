"""Compiled loops over float32 rows with a column for each channel. Needs Numba, the extra ``fast``.

Each does in one pass what takes torch's operations two or three.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

_Loop = Callable[..., Any]
_compiled: Callable[[_Loop], _Loop] = njit(cache=True, nogil=True, error_model="numpy")


@_compiled
def mean_and_variance(x: Any) -> Any:
    """In float64 and about the first row, so that a large mean cancels nothing."""
    count, channels = x.shape
    pivot, sums, squares = x[0].astype(np.float64), np.zeros(channels), np.zeros(channels)
    for row in range(count):
        for channel in range(channels):
            centred = x[row, channel] - pivot[channel]
            sums[channel] += centred
            squares[channel] += centred * centred
    shift = sums / count
    return pivot + shift, squares / count - shift * shift


@_compiled
def combine(dx: Any, dy: Any, x: Any, gain: Any, mean: Any, slope: Any, offset: Any) -> None:
    count, channels = x.shape
    for row in range(count):
        for c in range(channels):
            dx[row, c] = dy[row, c] * gain[c] + ((x[row, c] - mean[c]) * slope[c] + offset[c])
