"""Runs a command under a time limit, and leaves none of its processes behind."""

import os
import signal
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

from .messages import CannotCompare, say

_KEPT_BYTES = 8000
_KEPT_LINES = 30


class Ending(NamedTuple):
    # None at the time limit.
    status: int | None
    output: str


def _keep_tail(stream: IO[bytes], tail: bytearray) -> None:
    with stream:
        while chunk := os.read(stream.fileno(), 1 << 16):
            tail += chunk
            del tail[:-_KEPT_BYTES]


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """The script has a session of its own, so a signal that ends this process would miss it."""

    def leave(number: int, frame: object) -> None:
        raise SystemExit(128 + number)

    names = ("SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def run(words: Sequence[str], folder: str | None, seconds: float) -> Ending:
    environment = {"PYTHONHASHSEED": "0", **os.environ, "PYTHONUNBUFFERED": "1"}
    try:
        process = subprocess.Popen(
            words,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except OSError as error:
        raise CannotCompare(say("cannot-start", program=words[0], cause=error.strerror)) from error
    tail = bytearray()
    reader = threading.Thread(target=_keep_tail, args=(process.stdout, tail), daemon=True)
    reader.start()
    status = None
    try:
        with _unwinding_on_signals(), suppress(subprocess.TimeoutExpired):
            status = process.wait(seconds)
    finally:
        # Data workers outlive a script that was stopped in the middle, not only one that hung.
        if hasattr(os, "killpg"):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()
    reader.join(2)
    lines = bytes(tail).decode(errors="replace").splitlines()
    return Ending(status, "\n".join(lines[-_KEPT_LINES:]).strip("\n"))
