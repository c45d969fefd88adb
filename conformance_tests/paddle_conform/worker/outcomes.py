"""What became of a request. Only an exception inside ``stage`` counts as the target's own."""

from __future__ import annotations

import os
import re
import sys
import traceback
from contextlib import contextmanager
from typing import Any, Callable, Dict, Iterator

Json = Dict[str, Any]


class Absent(Exception):
    """The target has no such API."""


class NotRun(Exception):
    """The target may have the API, but it cannot be run here."""


class NotAsked(Exception):
    """The case cannot be put to this target, so nothing is known of its answer."""


class BrokenProtocol(Exception):
    """An adapter does not take or return what the manual says."""


class _Raised(Exception):
    def __init__(self, stage_name: str, error: BaseException) -> None:
        self.outcome = {
            "status": "raised",
            "stage": stage_name,
            "type": type(error).__name__,
            "message": summary(str(error)),
        }
        if stage_name == "any":
            frame = traceback.extract_tb(error.__traceback__)[-1]
            self.outcome["at"] = f"{os.path.basename(frame.filename)}:{frame.lineno}"


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Surround a call into the target: "input", "build", "apply", "backward" or "any"."""
    try:
        yield
    except (Absent, NotRun, NotAsked, _Raised):
        raise
    except Exception as error:
        raise _Raised(name, error) from error


def outcome_of(run: Callable[[], Json]) -> Json:
    try:
        return {"status": "values", "values": run()}
    except _Raised as raised:
        return raised.outcome
    except Absent as absent:
        return {"status": "absent", "reason": str(absent)}
    except NotRun as not_run:
        return {"status": "not run", "reason": str(not_run)}
    except NotAsked as not_asked:
        return {"status": "not asked", "reason": str(not_asked)}
    except BrokenProtocol as broken:
        return {"status": "fault", "reason": str(broken)}
    except Exception:
        return {"status": "fault", "reason": traceback.format_exc()}


def summary(message: str) -> str:
    """An error's message without C++ call stacks, addresses or this machine's paths."""
    message = re.split(r"Error Message Summary:\s*-*", message)[-1]
    message = re.split(r"PaddlePaddle Call Stacks:|-*\s*C\+\+ Traceback", message)[0]
    for folder in (sys.prefix, sys.base_prefix, os.path.dirname(os.path.abspath(__file__))):
        message = message.replace(folder + os.sep, "")
    message = re.sub(r"0x[0-9a-f]{6,}", "0x...", message)
    return " ".join(message.split())[:400]
