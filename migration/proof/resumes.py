"""Programs that fluid starts and saves, and that the migrated code must go on with."""

import re
import tempfile
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from paddle_conform.model import Json
from paddle_conform.recording import script_runs
from paddle_migrate.project.run import migrate_files
from paddle_migrate.releases import LAST_FLUID
from paddle_migrate.results import Options

from . import PROOF, RECORDINGS, TARGETS, digest, forked
from .differences import same_output

FOLDER = RECORDINGS / "resumes"
MAIN = "main.py"
Files = tuple[tuple[str, str], ...]


class Case(NamedTuple):
    name: str
    release: str
    files: Files
    """Its ``main.py`` saves under ``ckpt``, and resumes if that exists."""
    todays_writer: str = ""
    """Code for the targets that saves the same state, as plain Paddle names it."""
    expect: tuple[str, ...] = ()
    """All the findings that it may leave to read."""

    @property
    def id(self) -> str:
        return f"{self.name}/{self.release}"


class Program(NamedTuple):
    release: str
    files: Files

    def start(self, saved: dict[str, bytes], written: dict[str, bytes]) -> forked.Done:
        files = {name: code.encode() for name, code in self.files}
        return forked.run(files | saved, self.release, [MAIN], written=written)


class Run(NamedTuple):
    id: str
    writer: Program
    reader: Program

    @property
    def release(self) -> str:
        return self.reader.release

    @property
    def digest(self) -> str:
        return digest(repr((self.writer, self.reader)))

    @property
    def outcome(self) -> Json:
        return script_runs.recorded(FOLDER, self.release, self.id, self.digest)

    def execute(self) -> Json:
        first, saved = _started(self.writer)
        changed: dict[str, bytes] = {}
        second = first if first.returncode else self.reader.start(saved, changed)
        if second.returncode:
            reason = re.sub(r"/[\w./-]+/", "", " ".join(second.stderr.split()))
            return {"status": "crashed", "reason": reason[-600:]}
        touched = sorted(changed.keys() & saved.keys())
        values = {"started": first.stdout, "resumed": second.stdout, "touched": touched}
        return {"status": "values", "values": values}


@cache
def _started(program: Program) -> tuple[forked.Done, dict[str, bytes]]:
    saved: dict[str, bytes] = {}
    return program.start({}, saved), saved


@cache
def cases() -> list[Case]:
    found = []
    for path in sorted(PROOF.glob("resumes/*.toml")):
        table = tomllib.loads(path.read_text("utf-8"))
        prelude = table.pop("prelude")
        for name, row in table.items():
            files = ((MAIN, prelude + row["code"]), *row.get("modules", {}).items())
            others = row.get("todays_writer", ""), tuple(row.get("expect", ()))
            releases = row.get("releases", ["1.7.2", "1.8.5"])
            found += (Case(f"{path.stem}/{name}", release, files, *others) for release in releases)
    return found


@cache
def migrated(case: Case, target: str) -> tuple[Program, set[str]]:
    """The new code, and the findings to read."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name, _ in case.files]
        for path, (_, code) in zip(paths, case.files, strict=True):
            path.write_text(code, "utf-8")
        results = list(migrate_files(paths, Options(case.release[:3], target, write=False), map))
    new = {r.path.name: r.new.decode() for r in results if r.path and r.new}
    findings = {
        at.finding.key for r in results for at in r.findings if at.finding.kind != "rewritten"
    }
    return Program(TARGETS[target], tuple((dict(case.files) | new).items())), findings


def runs(case: Case) -> list[Run]:
    """First fluid from its own checkpoint. Then each target from fluid's, and from its own."""
    old = Program(case.release, case.files)
    found = [Run(f"{case.id}/old", old, old)]
    for target in ("2.6", "3.3"):
        new = migrated(case, target)[0]
        found.append(Run(f"{case.id}/from-old", old, new))
        if case.release.startswith(LAST_FLUID.name):
            found.append(Run(f"{case.id}/from-own", new, new))
        if case.todays_writer:
            plain = Program(new.release, ((MAIN, case.todays_writer),))
            found.append(Run(f"{case.id}/from-plain", plain, new))
    return found


def faults(case: Case) -> Iterator[str]:
    old, *new = runs(case)
    failed = [run for run in (old, *new) if "values" not in run.outcome]
    yield from (f"{run.id} failed on {run.release}: {run.outcome['reason']}" for run in failed)
    if old in failed:
        return
    wanted = old.outcome["values"]
    if same_output(wanted["started"], wanted["resumed"]):
        yield "it prints the same without its checkpoint"
    for run in (run for run in new if run not in failed):
        got = run.outcome["values"]
        lines = zip(wanted["resumed"].split("\n"), got["resumed"].split("\n"), strict=False)
        if not same_output(wanted["resumed"], got["resumed"]):
            differing = [pair for pair in lines if not same_output(*pair)]
            yield f"{run.id} differs on {run.release}: {differing}"
        if got["touched"]:
            yield f"{run.id} changed {got['touched']} on {run.release}"
    if (findings := migrated(case, "3.3")[1]) != set(case.expect):
        yield f"its findings are {sorted(findings)}"
