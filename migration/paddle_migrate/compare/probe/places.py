"""Which line of the user's own code is running."""

from __future__ import annotations

import functools
import os
import re
import sys
from typing import Any, Iterator

_NOT_THE_USERS = re.compile(r"^<|[\\/]((site|dist)-packages|paddle_ref)[\\/]|fluid_compat\.py$")
_FOLDERS = tuple(os.path.dirname(path) + os.sep for path in (__file__, os.__file__))
_CALLERS_KEPT = 4
# A module that was found through a relative folder on sys.path has a relative name.
_absolute = functools.lru_cache(maxsize=None)(os.path.abspath)


@functools.lru_cache(maxsize=None)
def is_users(path: str) -> bool:
    return not _NOT_THE_USERS.search(path) and not path.startswith(_FOLDERS)


def frames() -> Iterator[Any]:
    frame: Any = sys._getframe(1)
    while frame is not None:
        yield frame
        frame = frame.f_back


def users_frames() -> list[Any]:
    return [frame for frame in frames() if is_users(frame.f_code.co_filename)]


def here() -> list[str]:
    """As ``path:line``, followed by the lines that called it."""
    own = users_frames()[:_CALLERS_KEPT]
    return [f"{_absolute(frame.f_code.co_filename)}:{frame.f_lineno}" for frame in own]


def is_within(pattern: str) -> bool:
    """Whether a module whose name begins so is among the callers."""
    return any(re.match(pattern, frame.f_globals.get("__name__") or "") for frame in frames())
