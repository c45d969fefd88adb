"""From what the user typed to a target."""

import re
import shlex
import sys
from pathlib import Path

from .. import oracles
from ..errors import CannotRun
from ..model import PYTORCH, REFERENCE
from ..releases import VERSIONS, named
from .adapter import AdapterTarget
from .live import LiveTarget, PaddleTarget
from .process import Command, Worker
from .recorded import RECORDED, RecordedTarget

_SPEC = r"[\w-]+(\.[\w-]+)*:\w+"


def reference(device: str = "cpu", timeout: float = 60.0) -> LiveTarget:
    try:
        from .reference import ReferenceTarget
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        raise CannotRun("the reference needs PyTorch; run `pip install torch`") from None
    return ReferenceTarget(device, timeout)


def live(
    python: str | None,
    adapter: str | None = None,
    device: str = "cpu",
    timeout: float = 60.0,
    like: str | None = None,
) -> LiveTarget:
    """An adapter, a Paddle, or with neither the reference. Prints an adapter's warnings."""
    if adapter is None:
        if like is not None:
            raise CannotRun("--like is for an --adapter; a Paddle must match its own release")
        if python is None:
            return reference(device, timeout)
        return PaddleTarget(_command(python), device, timeout)
    words = [sys.executable] if python is None else _command(python)
    command = Command(tuple(words), checked_spec(adapter), device, timeout)
    target = AdapterTarget(Worker(command), command, None if like is None else recorded_name(like))
    for warning in target.warnings:
        print(f"paddle-conform: warning: {warning}", file=sys.stderr)
    return target


def checked_spec(adapter: str) -> str:
    if not re.fullmatch(_SPEC, adapter):
        raise CannotRun(f"an adapter is module:object, such as my_port:Adapter; got {adapter!r}")
    return adapter


def live_by_name(name: str, python: str | None, timeout: float, like: str | None) -> LiveTarget:
    """The reference, an adapter (which runs under ``python``), or the command of a Paddle."""
    if re.fullmatch(_SPEC, name):
        return live(python, name, timeout=timeout, like=like)
    return live(None if name == REFERENCE else name, timeout=timeout)


def _known(name: str) -> str | None:
    return PYTORCH if name.lower() == PYTORCH.lower() else named(name)


def recorded_name(name: str) -> str:
    """A recorded target. Another patch release of a recorded series stands for that one."""
    if known := _known(name) or (name.count(".") == 2 and named(name.rpartition(".")[0])):
        return known
    raise CannotRun(f"there is no recording of {name!r}; choose from {', '.join(RECORDED)}")


def recorded(name: str) -> RecordedTarget:
    if known := _known(name):
        return RecordedTarget.of(known)
    if name.endswith(".json") or Path(name).is_file():
        return RecordedTarget.from_file(Path(name))
    raise CannotRun(
        f"there is no recording of {name}; choose from {', '.join(RECORDED)} and {REFERENCE}, "
        "or give the file that `paddle-conform record` wrote"
    )


def _command(python: str) -> list[str]:
    """A command line, the path of an interpreter, or a release from ``paddle-conform install``."""
    if version := named(python):
        if not oracles.launcher(version).exists():
            raise CannotRun(
                f"Paddle {version} is not installed; run `paddle-conform install {version}`"
            )
        return [str(oracles.launcher(version))]
    if re.fullmatch(r"\d+(\.\d+)+", python):
        raise CannotRun(
            f"{python} is not a recorded release: choose from {', '.join(VERSIONS)}, "
            "or give the command that starts its Python"
        )
    try:
        words = [python] if Path(python).is_file() else shlex.split(python)
    except (ValueError, OSError) as error:
        raise CannotRun(f"cannot read the command {python!r}: {error}") from None
    if not words:
        raise CannotRun("--python is empty; give the command that starts Python")
    return words
