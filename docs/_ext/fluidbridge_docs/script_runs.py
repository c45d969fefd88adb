"""Running a script on a target, and keeping what it printed under the hash of its code."""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from paddle_conform import oracles
from paddle_conform.errors import CannotRun
from paddle_conform.live import LiveTarget
from paddle_conform.model import REFERENCE, Json
from paddle_conform.recording import Recording, path_of

SCRIPT = "example.py"


def run(
    code: str, target: str, *, seconds: int, beside: Path, start: str = SCRIPT
) -> subprocess.CompletedProcess[str]:
    """Run the code as a reader would: in a new folder that holds only it and one other file."""
    python = sys.executable if target == REFERENCE else oracles.launcher(target)
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, SCRIPT).write_text(code, encoding="utf-8")
        shutil.copy(beside, folder)
        return subprocess.run(
            [str(python), start],
            cwd=folder,
            env={**os.environ, "GLOO_SOCKET_IFNAME": loopback},
            capture_output=True,
            text=True,
            timeout=seconds,
            check=False,
        )


def printed(name: str, target: str, done: subprocess.CompletedProcess[str]) -> str:
    if done.returncode:
        raise CannotRun(f"{name} failed on {target}:\n{done.stderr[-2000:]}")
    return done.stdout


@cache
def recorded(folder: Path, target: str) -> dict[str, str]:
    """The outputs, by hash."""
    path = path_of(target, folder=folder)
    outcomes = Recording.read(path).by_hash() if path.exists() else {}
    return {digest: outcome["values"]["output"] for digest, outcome in outcomes.items()}


def recorded_output(folder: Path, target: str, name: str, digest: str) -> str:
    if digest not in recorded(folder, target):
        raise CannotRun(f"{name} has no recording on {target}; run `make record`")
    return recorded(folder, target)[digest]


def entry(digest: str, output: str) -> Json:
    return {"request": digest, "outcome": {"status": "values", "values": {"output": output}}}


def provenance(target: str) -> Json:
    if target == REFERENCE:
        import torch

        return {"torch": str(torch.__version__)}
    with LiveTarget([str(oracles.launcher(target))]) as live:
        return live.provenance
