"""Compiled loops over many CPU tensors at once. Needs Numba, the extra ``fast``.

They take the addresses and sizes of pieces of memory, an empty array whose dtype says what those
hold, and an array with an entry for each piece.
NumPy has no bfloat16 and Numba no float16, so uint16 stands for the one and int16 for the other.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import carray, njit, types
from numba.core.registry import cpu_target
from numba.extending import intrinsic

# Without this instruction, LLVM calls a float16 routine that Numba does not link.
_TRIPLE, _, _FEATURES = cpu_target.target_context.codegen().magic_tuple()
HAS_FLOAT16 = "+f16c" in _FEATURES or _TRIPLE.startswith(("aarch64", "arm64"))

# Sums over this many steps are added up in float64, which keeps the rounding error small.
_BLOCK = 256
# A thread takes about this many values at a time.
_PIECE = 1 << 20
_INT32 = ir.IntType(32)
_compiled = njit(cache=True, nogil=True, error_model="numpy")
# Only the order of the additions is free. NaN and infinity keep their meaning.
_summing = njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})


@intrinsic
def _pointer(_: Any, address: Any, kind: Any) -> Any:
    pointer = types.CPointer(kind.dtype)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(pointer))

    return pointer(address, kind), build


@intrinsic
def _read(_: Any, stored: Any) -> Any:
    """A stored element as a float32 or a float64."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (bits,) = arguments
        if stored == types.uint16:
            wide = builder.shl(builder.zext(bits, _INT32), _INT32(16))
            return builder.bitcast(wide, ir.FloatType())
        if stored == types.int16:
            return builder.fpext(builder.bitcast(bits, ir.HalfType()), ir.FloatType())
        return bits

    return (types.float64 if stored == types.float64 else types.float32)(stored), build


@intrinsic
def _stored(_: Any, value: Any, kind: Any) -> Any:
    """The inverse of ``_read``, rounded to the nearest, with ties to even."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number = arguments[0]
        if kind.dtype == types.int16:
            return builder.bitcast(builder.fptrunc(number, ir.HalfType()), ir.IntType(16))
        if kind.dtype != types.uint16:
            return number
        # A NaN here came from a bfloat16 or from arithmetic, so its low half is 0 and it survives.
        bits = builder.bitcast(number, _INT32)
        odd = builder.and_(builder.lshr(bits, _INT32(16)), _INT32(1))
        rounded = builder.add(bits, builder.add(odd, _INT32(0x7FFF)))
        return builder.trunc(builder.lshr(rounded, _INT32(16)), ir.IntType(16))

    return kind.dtype(value, kind), build


@_compiled
def _quarters(values: Any) -> Any:
    """Four equal parts and the rest. A core reads memory a third faster in four streams."""
    n = values.size // 4
    return values[:n], values[n : 2 * n], values[2 * n : 3 * n], values[3 * n :], values[4 * n :]


@_compiled
def _square(stored: Any, zero: Any) -> float:
    """In the type of ``zero``."""
    value = type(zero)(_read(stored))
    return value * value


@_summing
def _squares_of(values: Any, zero: Any) -> float:
    total = zero
    for index in range(values.size):
        total += _square(values[index], zero)
    return total


@_summing
def _squares_of_four(a: Any, b: Any, c: Any, d: Any, zero: Any) -> float:
    total = zero
    for index in range(a.size):
        total += _square(a[index], zero) + _square(b[index], zero)
        total += _square(c[index], zero) + _square(d[index], zero)
    return total


@_compiled
def _sum_of_squares(values: Any, zero: Any) -> float:
    total, rest = 0.0, values
    if values.size > 4 * _BLOCK:
        a, b, c, d, rest = _quarters(values)
        for start in range(0, a.size, _BLOCK):
            first = a[start : start + _BLOCK]
            total += _squares_of_four(first, b[start:], c[start:], d[start:], zero)
    return total + _squares_of(rest, zero)


@_compiled
def _rescaled_norm(values: Any) -> float:
    """Divides by the largest magnitude first, so that no square overflows or underflows."""
    largest = total = 0.0
    for index in range(values.size):
        largest = max(largest, abs(_read(values[index])))
    if not 0 < largest < math.inf:
        return largest
    for index in range(values.size):
        total += (_read(values[index]) / largest) ** 2
    return math.sqrt(total) * largest


@_compiled
def _norm(values: Any) -> float:
    # float32 holds the square of a half-precision value exactly, unless it is out of range.
    total = _sum_of_squares(values, np.float32(0)) if values.itemsize == 2 else 0.0
    if 1e-20 < total < math.inf:
        return math.sqrt(total)
    total = _sum_of_squares(values, 0.0)
    # float64 holds the square of any narrower float.
    out_of_range = values.itemsize == 8 and (total < 1e-280 or total == math.inf)
    return _rescaled_norm(values) if out_of_range else math.sqrt(total)


@_compiled
def in_pieces(addresses: Any, sizes: Any, itemsize: int) -> Any:
    """The pieces' addresses and sizes, how many each tensor has, and where each batch ends."""
    counts = (sizes + _PIECE - 1) // _PIECE
    starts, lengths = np.empty(counts.sum(), np.int64), np.empty(counts.sum(), np.int64)
    ends = np.empty(counts.sum(), np.int64)
    pieces = batches = in_batch = 0
    for which in range(sizes.size):
        for offset in range(0, sizes[which], _PIECE):
            starts[pieces] = addresses[which] + offset * itemsize
            lengths[pieces] = min(_PIECE, sizes[which] - offset)
            in_batch += lengths[pieces]
            pieces += 1
            if in_batch >= _PIECE or pieces == ends.size:
                ends[batches] = pieces
                batches, in_batch = batches + 1, 0
    return starts, lengths, counts, ends[:batches]


@_compiled
def norms(addresses: Any, sizes: Any, kind: Any, found: Any) -> None:
    for which in range(addresses.size):
        found[which] = _norm(carray(_pointer(addresses[which], kind), sizes[which]))


@_compiled
def joined(norms_of_pieces: Any, counts: Any) -> Any:
    found, start = np.empty(counts.size), 0
    for which in range(counts.size):
        found[which] = _norm(norms_of_pieces[start : start + counts[which]])
        start += counts[which]
    return found


@_compiled
def scale(addresses: Any, sizes: Any, kind: Any, factors: Any) -> None:
    for which in range(addresses.size):
        values, factor = carray(_pointer(addresses[which], kind), sizes[which]), factors[which]
        if factor == 1:
            continue
        rest = values
        if values.size > 4 * _BLOCK:
            a, b, c, d, rest = _quarters(values)
            for index in range(a.size):
                a[index] = _stored(_read(a[index]) * factor, kind)
                b[index] = _stored(_read(b[index]) * factor, kind)
                c[index] = _stored(_read(c[index]) * factor, kind)
                d[index] = _stored(_read(d[index]) * factor, kind)
        for index in range(rest.size):
            rest[index] = _stored(_read(rest[index]) * factor, kind)


@_compiled
def clamp(addresses: Any, sizes: Any, kind: Any, bounds: Any) -> None:
    for which in range(addresses.size):
        low, high = bounds[which, 0], bounds[which, 1]
        values = carray(_pointer(addresses[which], kind), sizes[which])
        for index in range(values.size):
            value = _read(values[index])
            value = low if value < low else value  # A NaN fails both tests, and stays.
            values[index] = _stored(high if value > high else value, kind)
