"""A target in another process. A crash or a hang costs one case: the worker is started again."""

import contextlib
import os
import queue
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Self

from .errors import CannotRun
from .model import Case, Identity, Json
from .worker import wire

_SERVE = Path(__file__).parent / "worker" / "serve.py"
_START_SECONDS = 180.0


class LiveTarget:
    """The Paddle that ``python`` (a command, as a list of words) imports."""

    def __init__(
        self, python: Sequence[str], device: str = "cpu", timeout: float = 60.0, adapter: str = ""
    ) -> None:
        self._python = list(python)
        self._adapter = adapter
        self.device = device
        self._timeout = timeout
        self._process: subprocess.Popen[str] | None = None
        self.provenance = self._start()
        self.identity = Identity.from_provenance(self.provenance, device)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._stop()

    def outcome(self, case: Case) -> Json:
        return self.ask(case.request)

    def ask(self, request: Json) -> Json:
        if self._process is None:
            self._start()
        assert self._process is not None
        assert self._process.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            print(wire.dumps(request), file=self._process.stdin, flush=True)
        return self._receive("status", self._timeout)

    def _start(self) -> Json:
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            try:
                self._process = subprocess.Popen(
                    [*self._python, str(_SERVE), f"{self.device}/{self._adapter}"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    text=True,
                    errors="replace",
                    start_new_session=True,
                )
            except OSError as error:
                raise CannotRun(f"cannot start {self._python[0]}: {error.strerror}") from None
            self._lines: queue.Queue[str | None] = queue.Queue()
            pump = (self._process.stdout, self._lines)
            threading.Thread(target=_pump, args=pump, daemon=True).start()
            greeting = self._receive("hello", _START_SECONDS)
            if "hello" not in greeting:
                log.seek(0)
                said = "\n".join(log.read().strip().splitlines()[-3:])
                raise CannotRun(
                    f"{shlex.join(self._python)} could not load {self._adapter or 'Paddle'} "
                    f"({greeting['reason']}):\n{said}"
                )
        return dict(greeting["hello"])

    def _receive(self, key: str, seconds: float) -> Json:
        """The next message with that key, or the outcome "crashed". Other lines are noise."""
        deadline = time.monotonic() + seconds
        try:
            while (line := self._lines.get(timeout=seconds)) is not None:
                if time.monotonic() > deadline:
                    raise queue.Empty
                with contextlib.suppress(ValueError):
                    if isinstance(message := wire.loads(line), dict) and key in message:
                        return message
            code = self._stop(grace=5.0)
            reason = f"killed by signal {-code}" if code < 0 else f"exit status {code}"
        except queue.Empty:
            self._stop()
            reason = f"no answer in {seconds:g} s"
        except KeyboardInterrupt:
            self._stop()
            raise
        return {"status": "crashed", "reason": reason}

    def _stop(self, grace: float = 0.0) -> int:
        process, self._process = self._process, None
        if process is None:
            return 0
        assert process.stdin is not None
        with contextlib.suppress(OSError):
            process.stdin.close()
        try:
            return process.wait(grace)
        except subprocess.TimeoutExpired:
            # The whole group: the command may be a wrapper that did not exec.
            os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()
            return process.wait()


def _pump(stream: IO[str], lines: "queue.Queue[str | None]") -> None:
    with stream:
        for line in stream:
            lines.put(line)
    lines.put(None)
