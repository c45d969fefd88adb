"""The worker process: ``python serve.py DEVICE`` answers each line of JSON with one.

It is run as a file, because Paddle 1.6 and 1.7 read Python's ``-c`` as a flag of their own.
"""

from __future__ import annotations

import importlib
import os
import sys
import types


def main() -> None:
    device = sys.argv.pop()
    # Paddle's C++ prints to descriptor 1, so answers leave by a copy of it made beforehand.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)

    # Load this folder as a package, without exposing it or the packages installed beside it.
    sys.dont_write_bytecode = True
    folder = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != folder]
    package = sys.modules["conform_worker"] = types.ModuleType("conform_worker")
    package.__path__ = [folder]
    wire, requests, real_paddle = (
        importlib.import_module(f"conform_worker.{name}")
        for name in ("wire", "requests", "real_paddle")
    )

    target = real_paddle.RealPaddle(device)
    answers.write("\n" + wire.dumps({"hello": target.provenance()}) + "\n")
    for line in sys.stdin:
        answers.write(wire.dumps(requests.answer(target, wire.loads(line))) + "\n")


if __name__ == "__main__":
    main()
