"""The worker process: ``python serve.py DEVICE/[ADAPTER]`` answers each line of JSON with one.

It is run as a file, because Paddle 1.6 and 1.7 read Python's ``-c`` as a flag of their own.
"""

from __future__ import annotations

import importlib
import os
import sys
import types


def main() -> None:
    device, _, adapter = sys.argv.pop().partition("/")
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
    wire, adapter_calls, real_paddle = (
        importlib.import_module(f"conform_worker.{name}")
        for name in ("wire", "adapter_calls", "real_paddle")
    )

    try:
        if adapter:
            target = adapter_calls.AdapterCalls(adapter, device)
        else:
            target = real_paddle.RealPaddle(device)
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")
    answers.write("\n" + wire.dumps({"hello": target.provenance()}) + "\n")
    for line in questions:
        answers.write(wire.dumps(target.answer(wire.loads(line))) + "\n")


if __name__ == "__main__":
    main()
