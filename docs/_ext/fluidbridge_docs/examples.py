"""The examples on the pages: finding them, running them, and recording what they print.

An example is a folder of ``api_reference/examples`` with one file per tab. A file's first line
is ``# Runs on: `` and a span of releases, such as "from 2.0", or "reference"; or it is
``# Needs GPUs``. Recordings are keyed by the hash of the rest.

The scripts of ``docs/errors`` work the same way, but must raise; their output is the error.
Those of ``docs/errors/fixes`` follow the advice that the page gives, and must not.
"""

import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from paddle_conform.errors import CannotRun
from paddle_conform.model import REFERENCE, digest
from paddle_conform.recording import script_runs
from paddle_conform.releases import VERSIONS, named, span
from paddle_conform.worker.outcomes import summary

EXAMPLES = Path(__file__).parents[3] / "api_reference" / "examples"
RECORDINGS = EXAMPLES.with_name("recordings")
ERRORS = Path(__file__).parents[2] / "errors"
FIXES = ERRORS / "fixes"
_REPORTER = Path(__file__).with_name("raise_and_report.py")
TABS = {
    "paddle2": span("from 2.0"),
    "fluid": span("up to 1.8"),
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
        try:
            words = header.removeprefix("# Runs on: ")
            targets = (REFERENCE,) if words == REFERENCE else span(words)
        except ValueError:
            targets = ()
        allowed = TABS.get(path.stem, (*VERSIONS, REFERENCE))
        if not targets or not set(targets) <= set(allowed):
            raise CannotRun(
                f"{path} must start with '# Needs GPUs', or '# Runs on: ' and a span of "
                + ", ".join(allowed)
            )
        return cls(path, code, targets)

    @property
    def id(self) -> str:
        return f"{self.path.parent.name}/{self.path.stem}"

    def recorded_output(self, target: str) -> str:
        return script_runs.recorded_output(RECORDINGS, target, self.id, digest(self.code))

    def run(
        self,
        target: str,
        runner: Callable[..., subprocess.CompletedProcess[str]] = script_runs.run,
    ) -> str:
        must_raise = self.path.parent == ERRORS
        start = _REPORTER.name if must_raise else script_runs.SCRIPT
        files = {script_runs.SCRIPT: self.code.encode(), _REPORTER.name: _REPORTER.read_bytes()}
        # One error comes from undefined behaviour, which on other runs aborts the process.
        for _ in range(10 if must_raise else 1):
            done = runner(files, target, [start])
            if done.returncode >= 0:
                break
        output = script_runs.printed(self.id, target, done)
        if not must_raise:
            return output
        kind, _, message = output.rpartition("--- raised ---\n")[2].partition("\n")
        message = re.sub(r"\(/[^()]*/site-packages/", "(.../site-packages/", message)
        return f"{kind}: {summary(message)}"


def example(name: str) -> list[Block]:
    return [Block.read(EXAMPLES / name / f"{tab}.py") for tab in TABS]


def names() -> list[str]:
    return sorted({path.parent.name for path in EXAMPLES.glob("*/*.py")})


def all_blocks() -> list[Block]:
    return [block for name in names() for block in example(name)]


def error_blocks() -> list[Block]:
    return [Block.read(path) for path in sorted(ERRORS.glob("*.py"))]


def fix_blocks() -> list[Block]:
    return [Block.read(path) for path in sorted(FIXES.glob("*.py"))]


def record(target: str, afresh: bool = True) -> None:
    every = (*all_blocks(), *error_blocks(), *fix_blocks())
    blocks = {block.id: block for block in every if target in block.targets}
    script_runs.record(
        RECORDINGS,
        target,
        {name: digest(block.code) for name, block in blocks.items()},
        lambda names: (script_runs.of_output(blocks[name].run(target)) for name in names),
        afresh,
    )
    print(f"Recorded {len(blocks)} examples on {target}")


def main(words: list[str]) -> int:
    """Record on the named releases, or on all, and on the reference.

    With ``--changed``, only the scripts that have no recording yet are run.
    """
    releases = [word for word in words if word != "--changed"]
    try:
        for target in (*filter(None, map(named, releases or VERSIONS)), REFERENCE):
            record(target, afresh="--changed" not in words)
    except CannotRun as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
