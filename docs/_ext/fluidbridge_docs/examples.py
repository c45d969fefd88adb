"""The examples on the pages: finding them, running them, and recording what they print.

An example is a folder of ``api_reference/examples`` with one file per tab. A file's first line
is ``# Runs on: TARGET, ...`` or ``# Needs GPUs``. Recordings are keyed by the hash of the rest.

The scripts of ``docs/errors`` work the same way, but must raise; their output is the error.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from paddle_conform import oracles
from paddle_conform.errors import CannotRun
from paddle_conform.live import LiveTarget
from paddle_conform.model import REFERENCE, Json, digest
from paddle_conform.recording import Recording, path_of
from paddle_conform.releases import VERSIONS, between
from paddle_conform.worker.outcomes import summary

EXAMPLES = Path(__file__).parents[3] / "api_reference" / "examples"
RECORDINGS = EXAMPLES.with_name("recordings")
ERRORS = Path(__file__).parents[2] / "errors"
TABS = {
    "paddle2": between("2.0.0", "3.3.1"),
    "fluid": between("1.6.1", "1.8.5"),
    "reference": (REFERENCE,),
}


@dataclass(frozen=True)
class Block:
    path: Path
    code: str
    targets: tuple[str, ...]
    """Empty for a block that needs GPUs."""

    @classmethod
    def read(cls, path: Path) -> "Block":
        header, _, code = path.read_text(encoding="utf-8").partition("\n")
        if header == "# Needs GPUs":
            return cls(path, code, ())
        targets = tuple(header.removeprefix("# Runs on: ").split(", "))
        if not set(targets) <= set(allowed := TABS.get(path.stem, (*VERSIONS, REFERENCE))):
            raise CannotRun(
                f"{path} must start with '# Needs GPUs', or '# Runs on: ' and some of "
                + ", ".join(allowed)
            )
        return cls(path, code, targets)

    @property
    def id(self) -> str:
        return f"{self.path.parent.name}/{self.path.stem}"

    def recorded_output(self, target: str) -> str:
        outcomes = Recording.read(path_of(target, folder=RECORDINGS)).by_hash()
        if digest(self.code) not in outcomes:
            raise CannotRun(f"{self.id} has no recording on {target}; run `make record`")
        return str(outcomes[digest(self.code)]["values"]["output"])

    def run(self, target: str) -> str:
        """Run the block as a reader would: as a script of its own, in an empty folder."""
        must_raise = self.path.parent == ERRORS
        # One error comes from undefined behaviour, which on other runs aborts the process.
        for _ in range(10 if must_raise else 1):
            if (done := self._start(target, must_raise)).returncode >= 0:
                break
        if done.returncode:
            raise CannotRun(f"{self.id} failed on {target}:\n{done.stderr[-2000:]}")
        if not must_raise:
            return done.stdout
        kind, _, message = done.stdout.rpartition("--- raised ---\n")[2].partition("\n")
        return f"{kind}: {summary(message)}"

    def _start(self, target: str, must_raise: bool) -> subprocess.CompletedProcess[str]:
        python = sys.executable if target == REFERENCE else oracles.launcher(target)
        loopback = "lo0" if sys.platform == "darwin" else "lo"
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "example.py").write_text(self.code, encoding="utf-8")
            shutil.copy(Path(__file__).with_name("raise_and_report.py"), folder)
            return subprocess.run(
                [python, "raise_and_report.py" if must_raise else "example.py"],
                cwd=folder,
                env={**os.environ, "GLOO_SOCKET_IFNAME": loopback},
                capture_output=True,
                text=True,
                timeout=300,
                check=False,
            )


def example(name: str) -> list[Block]:
    return [Block.read(EXAMPLES / name / f"{tab}.py") for tab in TABS]


def names() -> list[str]:
    return sorted({path.parent.name for path in EXAMPLES.glob("*/*.py")})


def all_blocks() -> list[Block]:
    return [block for name in names() for block in example(name)]


def error_blocks() -> list[Block]:
    return [Block.read(path) for path in sorted(ERRORS.glob("*.py"))]


def _provenance(target: str) -> Json:
    if target == REFERENCE:
        import torch

        return {"torch": str(torch.__version__)}
    with LiveTarget([str(oracles.launcher(target))]) as live:
        return live.provenance


def record(target: str) -> Recording:
    provenance = _provenance(target)
    entries = {
        block.id: {
            "request": digest(block.code),
            "outcome": {"status": "values", "values": {"output": block.run(target)}},
        }
        for block in (*all_blocks(), *error_blocks())
        if target in block.targets
    }
    return Recording(target, "cpu", provenance, entries)


def main() -> int:
    try:
        for target in (*VERSIONS, REFERENCE):
            recording = record(target)
            recording.write(path_of(target, folder=RECORDINGS))
            print(f"Recorded {len(recording.entries)} examples on {target}")
    except CannotRun as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
