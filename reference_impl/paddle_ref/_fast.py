"""The extra ``fast``: modules of Numba loops, each imported on first use, which takes a while."""

import functools
import importlib
import warnings
from importlib.util import find_spec
from typing import Any

import torch


def is_traced() -> bool:
    """Whether something is recording torch's operations, and so would miss a compiled loop."""
    return bool(torch._C._len_torch_dispatch_stack() or torch._C._is_tracing())


@functools.cache
def compiled_loops(name: str) -> Any:
    """The module, or None if Numba is missing or cannot work here. Only speed depends on it."""
    if find_spec("numba") is None:
        return None
    try:
        if importlib.import_module("numba").config.DISABLE_JIT:
            return None
        return importlib.import_module(f"{__package__}.{name}")
    except (ImportError, RuntimeError) as error:  # Another NumPy, say, or nowhere to keep a cache.
        warnings.warn(
            f"paddle_ref runs without Numba, and so more slowly: {error}. "
            "If no folder is writable, set NUMBA_CACHE_DIR",
            stacklevel=2,
        )
        return None
