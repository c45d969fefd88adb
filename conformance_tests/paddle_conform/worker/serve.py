"""The worker process: ``python serve.py DEVICE/[TARGET]`` answers each line of JSON with one.

TARGET is an adapter's ``module:object``, "reference", or nothing for Paddle. This is run as a
file, because Paddle 1.6 and 1.7 read Python's ``-c`` as a flag of their own.
"""

from __future__ import annotations

import importlib
import os
import select
import signal
import sys
import types
from typing import Any


def main() -> None:
    device, _, name = sys.argv.pop().partition("/")
    _die_with_the_suite()
    # Paddle's C++ prints to descriptor 1, so answers leave by a copy of it made beforehand.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    questions = os.fdopen(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    # Load this folder as a package, without exposing it or the packages installed beside it.
    sys.dont_write_bytecode = True
    folder = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != folder]
    package = sys.modules["conform_worker"] = types.ModuleType("conform_worker")
    package.__path__ = [folder]
    wire = _module("wire")

    try:
        if name == "reference":
            target = _module("reference").Reference(device)
        elif name:
            sys.path.insert(0, os.getcwd())
            target = _module("adapter_calls").AdapterCalls(name, device)
        else:
            target = _module("real_paddle").RealPaddle(device)
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")
    hello = {"hello": target.provenance(), "offers": getattr(target, "offers", {})}
    answers.write("\n" + wire.dumps(hello) + "\n")
    for line in questions:
        answers.write(wire.dumps(target.answer(wire.loads(line))) + "\n")


def _module(name: str) -> Any:
    return importlib.import_module(f"conform_worker.{name}")


def _die_with_the_suite() -> None:
    """If the suite is killed, end the process group that it gave us, even in the middle of a hang.

    The watcher is a process, since a thread cannot run while a hung call holds the GIL.
    """
    if not hasattr(select, "poll") or os.getpgrp() != os.getsid(0) or os.fork():
        return
    os.close(1)
    hang_up = select.poll()
    hang_up.register(0, select.POLLHUP)
    hang_up.poll()
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main()
