"""Compiled loops over many CPU tensors at once. Needs Numba, the extra ``fast``.

Each takes the tensors' addresses and sizes, and an empty array whose dtype says what they hold.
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

# Sums of this many squares are added up in turn, which keeps float64's own error small.
_BLOCK = 4096
_INT32 = ir.IntType(32)
_compiled = njit(cache=True, nogil=True, error_model="numpy")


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


# Only the order of the additions is free. NaN and infinity keep their meaning.
@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _sum_of_squares(values: Any) -> float:
    total = 0.0
    for index in range(values.size):
        value = np.float64(_read(values[index]))
        total += value * value
    return total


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
def norms(addresses: Any, sizes: Any, kind: Any) -> Any:
    found = np.empty(addresses.size)
    for which in range(addresses.size):
        values = carray(_pointer(addresses[which], kind), sizes[which])
        total = 0.0
        for start in range(0, values.size, _BLOCK):
            total += _sum_of_squares(values[start : start + _BLOCK])
        # float64 holds the square of any narrower float.
        out_of_range = kind.itemsize == 8 and (total < 1e-280 or total == math.inf)
        found[which] = _rescaled_norm(values) if out_of_range else math.sqrt(total)
    return found


@_compiled
def scale(addresses: Any, sizes: Any, kind: Any, factors: Any) -> None:
    # Backwards, because what the norms read last is still in the cache.
    for which in range(addresses.size - 1, -1, -1):
        values, factor = carray(_pointer(addresses[which], kind), sizes[which]), factors[which]
        if factor != 1:
            for index in range(values.size):
                values[index] = _stored(_read(values[index]) * factor, kind)


@_compiled
def clamp(addresses: Any, sizes: Any, kind: Any, bounds: Any) -> None:
    low, high = bounds[0], bounds[1]
    for which in range(addresses.size):
        values = carray(_pointer(addresses[which], kind), sizes[which])
        for index in range(values.size):
            value = _read(values[index])
            value = low if value < low else value  # A NaN fails both tests, and stays.
            values[index] = _stored(high if value > high else value, kind)
