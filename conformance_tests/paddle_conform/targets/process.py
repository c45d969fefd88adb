"""One worker process. A crash or a hang costs one request: the worker is started again."""

import contextlib
import os
import queue
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Self

from ..errors import CannotRun
from ..model import Json
from ..worker import wire

_SERVE = Path(__file__).parents[1] / "worker" / "serve.py"
_START_SECONDS = 180.0


@dataclass(frozen=True)
class Command:
    """How to start a worker, and how long it may take over one request."""

    python: tuple[str, ...]
    target: str = ""
    """An adapter's ``module:object``, "reference", or nothing for Paddle."""
    device: str = "cpu"
    timeout: float = 60.0
    environment: dict[str, str] = field(default_factory=dict)

    @classmethod
    def here(cls, target: str, device: str, timeout: float) -> Self:
        """This Python, able to import just what this process can."""
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        return cls((sys.executable,), target, device, timeout, {"PYTHONPATH": path})


class Worker:
    def __init__(self, command: Command) -> None:
        self._command = command
        self._process: subprocess.Popen[str] | None = None

    def start(self) -> Json:
        """Returns the greeting: ``hello`` says what the target is, and ``offers`` what it has."""
        command = self._command
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            try:
                self._process = subprocess.Popen(
                    [*command.python, str(_SERVE), f"{command.device}/{command.target}"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    env=os.environ | command.environment,
                    text=True,
                    errors="replace",
                    start_new_session=True,
                )
            except OSError as error:
                raise CannotRun(f"cannot start {command.python[0]}: {error.strerror}") from None
            self._lines: queue.Queue[str | None] = queue.Queue()
            pump = (self._process.stdout, self._lines)
            threading.Thread(target=_pump, args=pump, daemon=True).start()
            threading.Thread(target=_sweep_after, args=(self._process,), daemon=True).start()
            greeting = self._receive("hello", _START_SECONDS)
            if "hello" not in greeting:
                log.seek(0)
                said = "\n".join(log.read().strip().splitlines()[-3:])
                raise CannotRun(
                    f"{shlex.join(command.python)} could not load {command.target or 'Paddle'} "
                    f"({greeting['reason']}):\n{said}"
                )
        return greeting

    def ask(self, request: Json, seconds: float | None = None) -> Json:
        if self._process is None:
            self.start()
        assert self._process is not None
        assert self._process.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            print(wire.dumps(request), file=self._process.stdin, flush=True)
        return self._receive("status", seconds or self._command.timeout)

    def kill(self) -> None:
        """For another thread than the one that is asking, which then gets "crashed"."""
        if process := self._process:
            _kill_group(process)

    def stop(self, grace: float = 0.0) -> int:
        process, self._process = self._process, None
        if process is None:
            return 0
        assert process.stdin is not None
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(grace)
        _kill_group(process)
        with contextlib.suppress(OSError):
            process.stdin.close()
        return process.wait()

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
            code = self.stop(grace=5.0)
            reason = f"killed by signal {-code}" if code < 0 else f"exit status {code}"
        except queue.Empty:
            self.stop()
            reason = f"no answer in {seconds:g} s"
        except KeyboardInterrupt:
            self.stop()
            raise
        return {"status": "crashed", "reason": reason}


def _kill_group(process: "subprocess.Popen[str]") -> None:
    """The whole group: the command may be a wrapper, and an adapter may start processes."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()


def _sweep_after(process: "subprocess.Popen[str]") -> None:
    """A dead worker's children would keep its pipe open, and its death would go unseen."""
    process.wait()
    _kill_group(process)


def _pump(stream: IO[str], lines: "queue.Queue[str | None]") -> None:
    with stream:
        for line in stream:
            lines.put(line)
    lines.put(None)
