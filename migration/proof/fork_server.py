"""Imports Paddle once, and runs each script in a fork. It runs under any release's Python.

A line of input is JSON: a folder, Python's arguments, and a limit in seconds. The answer is a line
with the exit status. What the script printed is in `out` and `err`, beside the folder.
"""

from __future__ import annotations

import atexit
import gc
import inspect
import json
import os
import random
import runpy
import signal
import sys
import traceback
from typing import Any

import numpy as np
import numpy.random  # After Paddle 2.6, this import crashes with NumPy 2.4.
import paddle


def run_script(folder: str, start: list[str], seconds: int) -> int:
    for number, name in enumerate(("out", "err"), 1):
        os.dup2(os.open(os.path.join(folder, "..", name), os.O_WRONLY | os.O_CREAT), number)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.chdir(folder)
    signal.alarm(seconds)
    # A process of its own would not draw the same numbers as its siblings.
    random.seed()
    np.random.seed()
    if hasattr(paddle, "enable_static"):
        paddle.seed(random.randrange(1, 2**31))
    sys.argv, sys.path[0] = start, os.path.dirname(os.path.abspath(start[0]))
    try:
        runpy.run_path(start[0], run_name="__main__")
    except SystemExit as stop:
        return int(bool(stop.code))
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def module_of(thing: Any, *file: Any, usual: Any = inspect.getmodule) -> Any:
    """Paddle 2.6 asks about the stack of each operator, and Python would search every module."""
    if inspect.isframe(thing):
        return sys.modules.get(thing.f_globals.get("__name__", ""))
    return usual(thing, *file)


def main() -> None:
    vars(inspect)["getmodule"] = module_of
    if not hasattr(paddle, "enable_static"):
        __import__("paddle.fluid")  # 1.7 does not load it by itself.
    gc.freeze()  # Or each fork's first collection would copy the whole heap.
    answers = os.fdopen(os.dup(1), "w", 1)
    for line in sys.stdin:
        sys.stdout.flush()
        child = os.fork()
        if not child:
            atexit._clear()
            status = run_script(*json.loads(line))
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)
        status = os.waitpid(child, 0)[1]
        print("\nstatus", os.WEXITSTATUS(status) or -os.WTERMSIG(status), file=answers)


if __name__ == "__main__":
    main()
