"""How earlier releases and today's Paddle differ, each with an example that was run."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from paddle_conform.model import Json
from paddle_conform.recording import script_runs
from paddle_migrate import Migration, helpers, migrate

from . import PROOF, RECORDINGS, TARGETS, digest, forked, targets_of
from .examples import TOY, numbers

MARK = "  # <-"
"""Ends each line that must be reported."""
TODAY = ("2.6.2", "3.3.1")
_FIRST = ("clipping", "gradients", "modes", "optimizers", "schedules", "checkpoints", "names")
"""The subjects that matter most to training. The others follow by name."""
SINCE_2 = "since_2"
"""How the subjects for code of 2.x begin. They come last."""
_NUMBER = r"-?\d+\.?\d*(?:e[-+]?\d+)?"


class Difference(NamedTuple):
    subject: str
    name: str
    release: str
    handling: Literal["harmless", "kept", "reported"]
    rule: str
    was: dict[str, str]
    now: dict[str, str]
    before: str
    plain: str = ""
    """For what is kept: the same code with today's names, which shows the difference."""
    targets: tuple[str, ...] = ()
    changes: tuple[str, ...] = ()
    """The silent changes of the conformance suite that it answers, as ``CLAUSE@RELEASE``."""

    def migrated(self, target: str) -> Migration:
        return _migrated(self.before, self.release, target)


class Subject(NamedTuple):
    name: str
    title: dict[str, str]
    differences: list[Difference]


class Run(NamedTuple):
    subject: str
    id: str
    release: str
    code: str

    @property
    def digest(self) -> str:
        return digest(self.code + TOY.read_text("utf-8") * ("toy" in self.code))

    @property
    def outcome(self) -> Json:
        return script_runs.recorded(folder(self.subject), self.release, self.id, self.digest)

    @property
    def output(self) -> str:
        """What it printed, or how it failed."""
        outcome = self.outcome
        return str(outcome["values"]["output"] if "values" in outcome else outcome["reason"])

    def execute(self) -> Json:
        files = {script_runs.SCRIPT: self.code.encode(), TOY.name: TOY.read_bytes()}
        done = forked.run(files, self.release)
        if not done.returncode:
            return script_runs.of_output(done.stdout)
        errors = re.findall(r"(?m)^[\w.]*(?:Error|Exception|NotMet)\b.*", done.stderr)
        reason = errors[-1] if errors else f"exit status {done.returncode}"
        return {"status": "crashed", "reason": re.sub(r"/[\w./-]+/", "", reason)[:200]}


def folder(subject: str) -> Path:
    return RECORDINGS / "differences" / subject


@cache
def _migrated(code: str, release: str, target: str) -> Migration:
    return migrate(code, release.rpartition(".")[0], target)


def _place(path: Path) -> tuple[int, str]:
    others = len(_FIRST) + path.stem.startswith(SINCE_2)
    return _FIRST.index(path.stem) if path.stem in _FIRST else others, path.stem


def _difference(subject: str, name: str, entry: Json) -> Difference:
    """Code with no fluid in it is its own plain version."""
    is_own = entry["handling"] == "kept" and "fluid" not in entry["before"]
    usual = {"targets": tuple(targets_of(entry["release"])), "plain": entry["before"] * is_own}
    return Difference(subject, name, **usual | entry)


@cache
def subjects() -> list[Subject]:
    found = []
    for path in sorted(PROOF.glob("differences/*.toml"), key=_place):
        table = tomllib.loads(path.read_text("utf-8"))
        title = table.pop("title")
        listed = [_difference(path.stem, name, entry) for name, entry in table.items()]
        found.append(Subject(path.stem, title, listed))
    return found


def before(difference: Difference) -> Run:
    subject, name, release = difference[:3]
    return Run(subject, f"{name}/before", release, difference.before)


def afters(difference: Difference) -> list[Run]:
    subject, name = difference[:2]
    return [
        Run(subject, f"{name}/after", TARGETS[target], difference.migrated(target).text)
        for target in difference.targets
    ]


def plains(difference: Difference) -> list[Run]:
    subject, name, code = difference.subject, difference.name, difference.plain
    later = (release for release in TODAY if code and release > difference.release)
    return [Run(subject, f"{name}/plain", release, code) for release in later]


def runs(difference: Difference) -> list[Run]:
    return [before(difference), *afters(difference), *plains(difference)]


def same_output(first: str, second: str) -> bool:
    """The same words, and numbers that differ by rounding at most."""
    words = {" ".join(re.sub(_NUMBER, " 0 ", text).split()) for text in (first, second)}
    return len(words) == 1 and np.allclose(
        numbers(second), numbers(first), rtol=1e-4, atol=1e-7, equal_nan=True
    )


def faults(difference: Difference) -> Iterator[str]:
    """Where the runs and the findings do not bear the entry out."""
    old = before(difference)
    if "values" not in old.outcome or not old.output.strip():
        yield f"it must print something on {old.release}: {old.output}"
        return
    changed = [run for run in afters(difference) if not same_output(old.output, run.output)]
    if difference.handling == "reported":
        yield from _unreported(difference, {run.release for run in changed})
        return
    yield from (f"{run.release} gave {run.output!r} for {old.output!r}" for run in changed)
    if difference.handling == "kept":
        if all(same_output(old.output, run.output) for run in plains(difference)):
            yield "its plain version shows no difference"
        return
    for migration in map(difference.migrated, difference.targets):
        defined = set(re.findall(r"(?m)^(?:def|class) (\w+)", migration.text))
        if used := defined & helpers.homes().keys() - {"use_old_ir"}:
            yield f"it needs the helper {min(used)}"
        yield from (f.text() for f in migration.findings if f.kind != "rewritten")


def _unreported(difference: Difference, changed: set[str]) -> Iterator[str]:
    code = difference.before
    marked = {code.count("\n", 0, mark.start()) for mark in re.finditer(MARK, code)}
    if not marked or not changed:
        yield "it must mark a line, and differ on some target"
    for target in (target for target in difference.targets if TARGETS[target] in changed):
        lines = {
            code.count("\n", 0, finding.offset)
            for finding in difference.migrated(target).findings
            if finding.rule == difference.rule and finding.kind != "rewritten"
        }
        yield from (f"line {line + 1} is not reported for {target}" for line in marked - lines)
