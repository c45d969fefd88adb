"""Running a script on a target, and recording its outcome under the hash of its code.

The examples of the pages and the proof of the migration both go through here.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from .. import oracles
from ..errors import CannotRun
from ..model import REFERENCE, Json
from ..targets.live import PaddleTarget
from .files import Recording, path_of

SCRIPT = "example.py"


def run(
    files: Mapping[str, bytes], target: str, start: Sequence[str] = (SCRIPT,), seconds: int = 300
) -> subprocess.CompletedProcess[str]:
    """Run Python with the arguments ``start``, in a new folder that holds only these files."""
    python = sys.executable if target == REFERENCE else oracles.launcher(target)
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(data)
        try:
            return subprocess.run(
                [str(python), *start],
                cwd=folder,
                env={**os.environ, "GLOO_SOCKET_IFNAME": loopback},
                capture_output=True,
                text=True,
                timeout=seconds,
                check=False,
            )
        except FileNotFoundError:
            raise CannotRun(
                f"Paddle {target} is not installed; run `paddle-conform install {target}`"
            ) from None
        except subprocess.TimeoutExpired:
            raise CannotRun(f"a script took more than {seconds} s on {target}") from None


def printed(name: str, target: str, done: subprocess.CompletedProcess[str]) -> str:
    if done.returncode:
        raise CannotRun(f"{name} failed on {target}:\n{done.stderr[-2000:]}")
    return done.stdout


def of_output(output: str) -> Json:
    return {"status": "values", "values": {"output": output}}


@cache
def _recorded(folder: Path, target: str) -> dict[str, Json]:
    path = path_of(target, folder=folder)
    return Recording.read(path).by_hash() if path.exists() else {}


def recorded(folder: Path, target: str, name: str, digest: str) -> Json:
    if digest not in _recorded(folder, target):
        raise CannotRun(f"{name} has no recording on {target}; run `make record`")
    return _recorded(folder, target)[digest]


def recorded_output(folder: Path, target: str, name: str, digest: str) -> str:
    return str(recorded(folder, target, name, digest)["values"]["output"])


def record(
    folder: Path,
    target: str,
    digests: Mapping[str, str],
    execute: Callable[[list[str]], Iterable[Json | None]],
    afresh: bool = True,
) -> None:
    """Write the recording of the runs that ``digests`` names.

    ``execute`` gives an outcome for each name, or None to leave it out. Unless ``afresh``, it is
    asked only for the hashes that are not recorded yet.
    """
    path = path_of(target, folder=folder)
    old = Recording.read(path) if path.exists() and not afresh else None
    known = old.by_hash() if old else {}
    new = {digest: name for name, digest in digests.items() if digest not in known}
    outcomes = zip(new, execute(list(new.values())), strict=True)
    known |= {digest: outcome for digest, outcome in outcomes if outcome}
    entries = {n: {"request": d, "outcome": known[d]} for n, d in digests.items() if d in known}
    Recording(target, "cpu", old.provenance if old else _provenance(target), entries).write(path)
    _recorded.cache_clear()


@cache
def _provenance(target: str) -> Json:
    if target == REFERENCE:
        import torch

        return {"torch": str(torch.__version__)}
    with PaddleTarget([str(oracles.launcher(target))]) as live:
        return live.provenance
