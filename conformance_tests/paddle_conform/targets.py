"""From what the user typed to a target."""

import contextlib
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from . import oracles
from .adapter import AdapterTarget
from .errors import CannotRun
from .live import LiveTarget
from .model import PYTORCH, REFERENCE, Target
from .recording import RecordedTarget
from .releases import VERSIONS

RECORDED = (*VERSIONS, PYTORCH)


def reference(device: str = "cpu") -> Target:
    try:
        from .reference import ReferenceTarget
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        raise CannotRun(
            'the reference needs PyTorch. Install the "torch" extra: '
            'pip install "fluidbridge[torch]"'
        ) from None
    return ReferenceTarget(device)


def live(
    python: str | None, adapter: str | None = None, device: str = "cpu", timeout: float = 60.0
) -> LiveTarget:
    command = [sys.executable] if python is None else _command(python)
    if adapter is not None:
        return AdapterTarget(command, adapter, device, timeout)
    return LiveTarget(command, device, timeout)


@contextlib.contextmanager
def live_or_reference(name: str, timeout: float) -> Iterator[Target]:
    if name == REFERENCE:
        yield reference()
    else:
        with live(name, timeout=timeout) as target:
            yield target


def recorded_or_reference(name: str) -> Target:
    if name == REFERENCE:
        return reference()
    for known in RECORDED:
        if known.lower() == name.lower() or (known.startswith(f"{name}.") and "." in name):
            return RecordedTarget(known)
    if name.endswith(".json") or Path(name).is_file():
        return RecordedTarget.from_file(Path(name))
    raise CannotRun(
        f"there is no recording of {name}; choose from {', '.join(RECORDED)} and {REFERENCE}, "
        "or give the file that `paddle-conform record` wrote"
    )


def _command(python: str) -> list[str]:
    """A command line, the path of an interpreter, or a release that ``make oracles`` installed."""
    if python in VERSIONS:
        if not oracles.launcher(python).exists():
            raise CannotRun(
                f"Paddle {python} is not installed; run `python -m paddle_conform.oracles {python}`"
            )
        return [str(oracles.launcher(python))]
    try:
        words = [python] if Path(python).is_file() else shlex.split(python)
    except (ValueError, OSError) as error:
        raise CannotRun(f"cannot read the command {python!r}: {error}") from None
    if not words:
        raise CannotRun("--python is empty; give the command that starts Python")
    return words
