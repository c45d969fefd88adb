"""The file format: a pickle of NumPy arrays by key, read without running code from it."""

import os
import pickle
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

NAME_TABLE = "StructuredToParameterName@@"
_SLICE_TABLE = "UnpackBigParamInfor@@"


class _Dtype:
    """Stands in for ``numpy.dtype``, whose object types let a file forge pointers."""

    def __init__(self, code: str, *flags: object) -> None:
        self.dtype = np.dtype(code)
        if self.dtype.kind not in "biufc":
            raise pickle.UnpicklingError(f"it holds an array of {self.dtype}, not of numbers")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    """Stands in for ``numpy.ndarray``."""

    def __init__(self, *placeholder: object) -> None:
        self.values: NDArray[Any] = np.empty(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, kind, is_fortran, data = state
        # Python 2 wrote bytes as text.
        flat = np.frombuffer(data.encode("latin1") if isinstance(data, str) else data, kind.dtype)
        self.values = flat.reshape(shape, order="F" if is_fortran else "C")


_ALLOWED: dict[str, object] = {
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy._core.multiarray._reconstruct": _Array,
    "numpy.ndarray": _Array,
    "numpy.dtype": _Dtype,
    "collections.OrderedDict": OrderedDict,
    # Protocol 2 spells bytes, and empty bytes, with these.
    "_codecs.encode": str.encode,
    "__builtin__.bytes": lambda: b"",
    # paddle.save spells a tensor outside a plain state dict as tuple((name, array)).
    "builtins.tuple": tuple,
    "__builtin__.tuple": tuple,
}


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (path := f"{module}.{name}") not in _ALLOWED:
            raise pickle.UnpicklingError(f"it asks to run {path!r}, and only arrays are read")
        return _ALLOWED[path]


class _Writer(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        # NumPy 2 would name numpy._core, which the NumPy of older Paddle releases lacks.
        if isinstance(value, np.ndarray):
            return np.ndarray, ((0,),), value.__reduce__()[2]
        return NotImplemented


def read(path: str | os.PathLike[str]) -> dict[str, NDArray[Any]]:
    with open(path, "rb") as file:
        try:
            if file.peek(2).startswith(b"PK"):
                raise TypeError("it is a zip archive, such as torch.save writes")
            return _arrays(_Reader(file, encoding="latin1").load())
        except Exception as error:  # A damaged pickle can raise any type.
            raise ValueError(
                f"{os.fspath(path)!r} is not a state dict saved by Paddle: {error}"
            ) from error


def _arrays(content: object) -> dict[str, NDArray[Any]]:
    if not isinstance(content, dict):
        raise TypeError("it holds no dict")
    content.pop(NAME_TABLE, None)
    sliced = content.pop(_SLICE_TABLE, {})
    arrays = {}
    for key, value in content.items():
        array = value[-1] if isinstance(value, tuple) else value
        if not isinstance(array, _Array):
            raise TypeError(
                f"{key!r} is no tensor. Save model.state_dict() alone, in its own file."
            )
        arrays[key] = array.values
    for key, entry in sliced.items():
        slices = [arrays.pop(name) for name in entry["slices"]]
        arrays[key] = np.concatenate(slices).reshape(entry["OriginShape"])
    return arrays


def write(arrays: Mapping[str, NDArray[Any]], path: str | os.PathLike[str]) -> None:
    with open(path, "wb") as file:
        _Writer(file, protocol=4).dump(dict(arrays))
