"""``paddle-migrate fix`` against ``paddle_upgrade_tool``, and at ten times the size.

Usage: python migration/benchmarks/bench_migrate.py [FOLDER]

Without a folder of fluid code, the tree is made of copies of the proof's training scripts.
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path
from typing import NamedTuple

from paddle_conform import oracles
from paddle_conform.errors import CannotRun
from paddle_conform.releases import RELEASES

RIVAL = "paddle_upgrade_tool==0.0.27"
SCRIPTS = sorted((Path(__file__).parents[1] / "proof" / "scripts").glob("*.py"))
ROUNDS = 3


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost(command: list[str], folder: Path) -> Cost:
    """The wall time, and the peak memory of the largest process."""
    start = time.perf_counter()
    with tempfile.TemporaryFile() as said:
        child = subprocess.Popen(command, cwd=folder, stdout=said, stderr=said)
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        said.seek(0)
        has_diff = re.search(rb"(?m)^(\x1b\[[\d;]*m)?\+", said.read())
        # A tool that gave up at once would look fast. Status 2 is a tree with Python 2 in it.
        if child.returncode not in (0, 1, 2) or not has_diff:
            raise CannotRun(f"{command[0]} printed no diff, or failed with {child.returncode}")
    return Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def medians(runs: list[tuple[list[str], Path]]) -> list[Cost]:
    """The runs take turns."""
    rounds = [[cost(*run) for run in runs] for _ in range(ROUNDS)]
    return [
        Cost(*map(statistics.median, zip(*costs, strict=True)))
        for costs in zip(*rounds, strict=True)
    ]


def ours(folder: Path) -> tuple[list[str], Path]:
    return [sys.executable, "-m", "paddle_migrate", "fix", "."], folder


def rival(folder: Path) -> tuple[list[str], Path]:
    home = oracles.cache_folder() / "paddle-upgrade-tool"
    if not (home / "bin" / "paddle_upgrade_tool").exists():
        on_python_3_7 = next(release for release in RELEASES if release.version == "1.8.5")
        oracles.make_environment(home, on_python_3_7, [RIVAL])
    return [str(home / "bin" / "paddle_upgrade_tool"), "--no-log-file", "--inpath", "."], folder


def write(folder: Path, texts: list[str]) -> Path:
    folder.mkdir()
    for index, text in enumerate(texts):
        (folder / f"train_{index}.py").write_text(text, "utf-8")
    return folder


def one_file(texts: list[str], nested: bool) -> str:
    """The scripts one after another, at top level or each in a function."""
    if not nested:
        return "\n".join(texts)
    bodies = (
        textwrap.indent(re.sub(r"(?m)^from .*(\*|__future__).*", "", t), "    ") for t in texts
    )
    return "".join(f"def job_{index}():\n{body}\n\n" for index, body in enumerate(bodies))


def lines(folder: Path) -> int:
    return sum(path.read_bytes().count(b"\n") for path in folder.rglob("*.py"))


def against_the_rival(folder: Path) -> None:
    files = len(list(folder.rglob("*.py")))
    print(f"{files} files, {lines(folder)} lines")
    try:
        mine, theirs = medians([ours(folder), rival(folder)])
    except CannotRun as error:
        return print(f"  not run: {error}")
    print(f"  paddle-migrate {mine.seconds:.1f} s, {RIVAL} {theirs.seconds:.1f} s", end="")
    print(f": {theirs.seconds / mine.seconds:.1f} times as fast")


def growth(label: str, least: Path, small: Path, large: Path) -> None:
    """What a run on one short file costs is taken off both."""
    base, first, second = medians([ours(least), ours(small), ours(large)])
    times = (second.seconds - base.seconds) / (first.seconds - base.seconds)
    less, more = (run.megabytes - base.megabytes for run in (first, second))
    print(
        f"{label:26} {lines(small):6} to {lines(large):6} lines: "
        f"{first.seconds:5.1f} to {second.seconds:5.1f} s ({times:.1f} times), "
        f"{less:4.0f} to {more:4.0f} MB more"
    )


def main() -> None:
    texts = [path.read_text("utf-8") for path in SCRIPTS]
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        if sys.argv[1:]:
            return against_the_rival(shutil.copytree(sys.argv[1], root / "given"))
        few, least = write(root / "few", texts * 3), write(root / "least", texts[:1])
        against_the_rival(few)
        growth("Ten times the files", least, few, write(root / "many", texts * 30))
        for label, nested in (("at top level", False), ("in functions", True)):
            short = write(root / f"short {label}", [one_file(texts, nested)])
            long = write(root / f"long {label}", [one_file(texts * 10, nested)])
            growth(f"One file, {label}", least, short, long)


if __name__ == "__main__":
    main()
