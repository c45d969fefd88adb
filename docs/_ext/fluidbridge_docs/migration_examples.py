"""The proof of the migration rules: what runs on which real release, and its recorded output.

Run this module to record. Runs that are already recorded under their hash are kept, unless
``--all`` is given.
"""

import argparse
import os
import re
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from paddle_conform.errors import CannotRun
from paddle_conform.model import digest
from paddle_conform.recording import Recording, path_of
from paddle_conform.releases import VERSIONS
from paddle_migrate import Migration, migrate
from paddle_migrate.catalog import Example, rules

from . import script_runs

PROOF = Path(__file__).parents[3] / "migration" / "proof"
RECORDINGS = PROOF / "recordings"
TOY = PROOF / "toy.py"
TARGETS = {"2.0": "2.0.0", "2.6": "2.6.2", "3.3": "3.3.1"}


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
        done = script_runs.run(self.code, self.release, seconds=120, beside=TOY)
        return script_runs.printed(self.id, self.release, done)


@cache
def migrated(example: Example, target: str) -> Migration:
    return migrate(example.before, example.source, target)


def before(example: Example) -> Run:
    return Run(f"{example.name}/before", example.release, example.before)


def afters(example: Example) -> list[Run]:
    """The code for each target. What still uses fluid can run on 2.0.0 only."""
    runs = []
    for target, release in TARGETS.items():
        migration = migrated(example, target)
        blocked = any(finding.kind == "manual" for finding in migration.findings)
        if example.by_hand or target == "2.0" or not blocked:
            runs.append(Run(f"{example.name}/after", release, example.by_hand or migration.text))
    return runs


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
    """Whole training scripts. Their first line names their release."""
    found = []
    for path in sorted(PROOF.glob("scripts/*.py")):
        code = path.read_text("utf-8")
        release = code.partition("\n")[0].removeprefix("# release: ")
        found.append(Example(f"scripts/{path.stem}", release, code, infer=True))
    return found


def all_runs() -> list[Run]:
    examples = [*rule_examples(), *scenarios(), *scripts()]
    return [run for example in examples for run in (before(example), *afters(example))]


def numbers(output: str) -> list[float]:
    return [float(word) for word in re.findall(r"-?\d+\.?\d*(?:e[-+]?\d+)?|nan|inf", output)]


def record(release: str, afresh: bool) -> list[str]:
    """Write the recording of one release, and return the errors of the runs that failed."""
    known = {} if afresh else dict(script_runs.recorded(RECORDINGS, release))
    entries, errors = {}, []
    for run in (run for run in all_runs() if run.release == release):
        try:
            if run.digest not in known:
                known[run.digest] = run.output()
            entries[run.id] = script_runs.entry(run.digest, known[run.digest])
        except (CannotRun, subprocess.TimeoutExpired) as error:
            errors.append(str(error))
    recording = Recording(release, "cpu", script_runs.provenance(release), entries)
    recording.write(path_of(release, folder=RECORDINGS))
    print(f"Recorded {len(entries)} migration runs on {release}", flush=True)
    return errors


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="run everything again")
    afresh = parser.parse_args().all
    try:
        all_runs()  # Migrates each example once, before the threads share the results.
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            failed = pool.map(partial(record, afresh=afresh), reversed(VERSIONS))
            errors = [error for of_release in failed for error in of_release]
    except (CannotRun, OSError) as error:
        errors = [f"{error}; `make oracles` installs the releases"]
    print(*errors, sep="\n", end="\n" * bool(errors), file=sys.stderr)
    return 2 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
