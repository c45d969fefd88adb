"""The rules' examples and the whole scripts: what runs on which release, and what it printed."""

import re
import tomllib
from functools import cache
from typing import NamedTuple

from paddle_conform.recording import script_runs
from paddle_migrate import Migration, migrate
from paddle_migrate.catalog import Example, rules

from . import PROOF, RECORDINGS, digest, forked, targets_of

TOY = PROOF / "toy.py"


class Run(NamedTuple):
    id: str
    release: str
    code: str

    @property
    def digest(self) -> str:
        return digest(self.code + TOY.read_text("utf-8") * ("toy" in self.code))

    def recorded_output(self) -> str:
        return script_runs.recorded_output(RECORDINGS, self.release, self.id, self.digest)

    def output(self) -> str:
        files = {script_runs.SCRIPT: self.code.encode(), TOY.name: TOY.read_bytes()}
        done = forked.run(files, self.release)
        return script_runs.printed(self.id, self.release, done)


@cache
def migrated(example: Example, target: str) -> Migration:
    return migrate(example.before, example.source, target)


def before(example: Example) -> Run:
    return Run(f"{example.name}/before", example.release, example.before)


def afters(example: Example) -> list[Run]:
    """The code for each target. What still uses fluid can run on 2.0.0 only."""
    runs = []
    for target, release in targets_of(example.release).items():
        migration = migrated(example, target)
        blocked = any(finding.kind == "manual" for finding in migration.findings)
        if example.by_hand or target == "2.0" or not blocked:
            runs.append(Run(f"{example.name}/after", release, example.by_hand or migration.text))
    return runs


@cache
def hopped(example: Example, stop: str) -> Migration:
    """Migrated to a stop on the way, and from there to the newest release with no ``--from``."""
    return migrate(migrated(example, stop).text)


def hops(example: Example) -> list[Run]:
    *stops, last = targets_of(example.release).items()
    return [Run(f"{example.name}/by-{s}", last[1], hopped(example, s).text) for s, _ in stops]


def rule_examples() -> list[Example]:
    return [example for rule in rules().values() for example in rule.examples]


@cache
def scenarios() -> dict[Example, list[str]]:
    """Further shapes of code, each with the messages that it must draw."""
    found = {}
    for path in sorted(PROOF.glob("*.toml")):
        table = tomllib.loads(path.read_text("utf-8"))
        prelude = table.pop("prelude")
        for name, row in table.items():
            differs = tuple(row.get("differs_on", ()))
            code = prelude + row["code"]
            example = Example(f"{path.stem}/{name}", row["release"], code, differs_on=differs)
            found[example] = row["expect"]
    return found


def scripts() -> list[Example]:
    """Whole training scripts. Their first line names their release, which 1.x's must show."""
    found = []
    for path in sorted(PROOF.glob("scripts/*.py")):
        code = path.read_text("utf-8")
        release = code.partition("\n")[0].removeprefix("# release: ")
        found.append(Example(f"scripts/{path.stem}", release, code, infer=release < "2"))
    return found


def all_runs() -> list[Run]:
    examples = [*rule_examples(), *scenarios(), *scripts()]
    runs = [run for example in examples for run in (before(example), *afters(example))]
    return runs + [run for example in scripts() for run in hops(example)]


def numbers(output: str) -> list[float]:
    return [float(word) for word in re.findall(r"-?\d+\.?\d*(?:e[-+]?\d+)?|nan|inf", output)]
