"""The mapping tables' examples, before and after, and whether their recorded runs agree."""

import ast
import json
import re
import textwrap
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from paddle_conform.errors import CannotRun
from paddle_conform.model import Json
from paddle_conform.recording import script_runs
from paddle_migrate import Migration, helpers, migrate
from paddle_migrate.mapping.loader import Row, Table
from paddle_migrate.releases import TARGETS as ABILITIES

from . import PROOF, RECORDINGS, TARGETS, digest, forked

RUNNER = PROOF / "row_runner.py"
MODES = ("dygraph", "static")
NEW_IR = "new-ir"
"""A third mode, on 3.3.1 alone, where "static" is its old IR."""
SOURCE, EARLIER, LATEST = "1.8.5", "1.7.2", "3.3.1"
RELEASES = (SOURCE, EARLIER, *TARGETS.values())
_MARK = "\n--- outcome: "
_TAG = r"(?:dygraph|static|random|not 1\.7(?: dygraph| static)?)"
_TAGS = re.compile(rf"\s*# ({_TAG}(?:, {_TAG})*)$", re.MULTILINE)
PARTS = ("results", "gradients", "parameters", "names", "keys")


class Case(NamedTuple):
    subject: str
    row: Row
    number: int

    @property
    def name(self) -> str:
        return f"{self.row.name.removeprefix('fluid.')}/{self.number}"

    @property
    def tags(self) -> list[str]:
        match = _TAGS.search(self.row.examples[self.number])
        return match[1].split(", ") if match else []

    @property
    def modes(self) -> Sequence[str]:
        return [mode for mode in MODES if mode in self.tags] or MODES

    def fails_on_earlier(self, mode: str) -> bool:
        """Whether its label says that 1.7.2 lacks the name or the argument, or crashes."""
        return EARLIER in self.row.not_run or bool({"not 1.7", f"not 1.7 {mode}"} & {*self.tags})

    @property
    def text(self) -> str:
        return textwrap.dedent(_TAGS.sub("", self.row.examples[self.number])).strip()

    @property
    def before(self) -> str:
        """As a script, which leaves the value of its last line in ``result``."""
        return _script(self.text)


@cache
def _script(example: str) -> str:
    lines = example.splitlines()
    last = ast.parse(example).body[-1].lineno - 1
    lines[last] = f"result = {lines[last]}"
    return "\n".join(["import paddle.fluid as fluid", *lines, ""])


class Run(NamedTuple):
    case: Case
    release: str
    mode: str
    source: str = SOURCE
    """The release that the code is migrated from, and compared with."""

    @property
    def id(self) -> str:
        return f"{self.case.name}/{self.mode}" + f"/from-{EARLIER}" * (self.source == EARLIER)

    @property
    def request(self) -> Json:
        target = next((t for t, release in TARGETS.items() if release == self.release), None)
        code = migrated(self.case, target, self.source).text if target else self.case.before
        setup = old_ir_setup() if self.is_old_ir else ""
        return {"code": code, "setup": setup, "random": "random" in self.case.tags}

    @property
    def is_old_ir(self) -> bool:
        return self.release == LATEST and self.mode == "static"

    @property
    def digest(self) -> str:
        return digest(json.dumps([self.request, self.mode, runner_digest()]))

    @property
    def outcome(self) -> Json:
        folder = RECORDINGS / self.case.subject
        return script_runs.recorded(folder, self.release, self.id, self.digest)


@cache
def old_ir_setup() -> str:
    return helpers.module_text(helpers.with_needs(["use_old_ir"], {})) + "use_old_ir()"


@cache
def runner_digest() -> str:
    return digest(ast.dump(ast.parse(RUNNER.read_text("utf-8"))))


@cache
def migrated(case: Case, target: str, source: str = SOURCE) -> Migration:
    return migrate(case.before, source.rpartition(".")[0], target)


def cases(table: Table) -> list[Case]:
    return [Case(table.subject, row, n) for row in table.rows for n in range(len(row.examples))]


def differ(old: Any, new: Any, case: Case, release: str) -> bool:
    if not (isinstance(old, list) and isinstance(new, list)):
        return bool(old != new)
    # From 2.6 a full reduction has no dimension left. The rule zero-dim mends its uses.
    has_zero_dim = any(t.has_zero_dim for t in ABILITIES.values() if t.version == release)
    lost_one = case.row.scalar is not None and has_zero_dim and (old[1], new[1]) == ([1], [])
    if old[0] != new[0] or old[3:] != new[3:] or (old[1] != new[1] and not lost_one):
        return True
    spread = 0.06 * old[2][1] if "random" in case.tags else 0.0
    return not np.allclose(new[2], old[2], rtol=1e-4, atol=1e-5 + spread, equal_nan=True)


def part_of(outcome: Json, part: str) -> list[Any]:
    listed = list(outcome["values"].get(part, []))
    if part != "keys":
        return listed
    # A reader has no shape, and is never saved. One number is saved alike in either shape.
    return [re.sub(r" \[\]$", " [1]", key) for key in listed if not key.endswith(" None")]


def differences(old: Json, new: Json, case: Case, release: str) -> Iterator[tuple[str, str]]:
    """The parts of two outcomes that differ, each with a description."""
    for part in (part for part in PARTS if part not in case.row.changes):
        ours, theirs = part_of(old, part), part_of(new, part)
        pairs = zip(ours, theirs, strict=False)
        if len(ours) != len(theirs) or any(differ(*pair, case, release) for pair in pairs):
            yield part, f"{part} were {ours}, and are {theirs}"


def _difference(run: Run) -> str | None:
    old = Run(run.case, run.source, run.mode.replace(NEW_IR, "static")).outcome
    new = run.outcome
    if new["status"] != "values" or old["status"] != "values":
        return str(new)
    for _, description in differences(old, new, run.case, run.release):
        return description
    return None if new["values"]["results"] else "there is no result"


def _depends_on_source(case: Case, target: str) -> bool:
    return migrated(case, target, EARLIER).text != migrated(case, target).text


def runs(case: Case, release: str) -> list[Run]:
    """1.7.2 runs even what is labelled as beyond it, so that a stale label shows."""
    not_run = case.row.not_run
    if release in not_run and (release != EARLIER or SOURCE in not_run):
        return []
    modes = [*case.modes, *[NEW_IR] * (release == LATEST and "static" in case.modes)]
    if SOURCE in not_run:
        return [Run(case, release, mode, EARLIER) for mode in modes]
    found = [Run(case, release, mode) for mode in modes]
    modes = [mode for mode in modes if not case.fails_on_earlier(mode.replace(NEW_IR, "static"))]
    if modes and any(_depends_on_source(case, t) for t in TARGETS if TARGETS[t] == release):
        found += [Run(case, release, mode, EARLIER) for mode in modes]
    return found


def disagreements(case: Case) -> Iterator[str]:
    """Whatever differs from the old release, and each label of 1.7.2 that is missing or stale."""
    targets = [target for target, release in TARGETS.items() if release not in case.row.not_run]
    for target in targets:
        left = [f.text() for f in migrated(case, target).findings if f.kind == "manual"]
        yield from (f"for {target}: {text}" for text in left[:1])
    for run in (run for release in RELEASES for run in runs(case, release)):
        if run.release == EARLIER:
            ran = run.outcome["status"] == "values"
            if case.fails_on_earlier(run.mode):
                yield from [f"{run.mode} runs on {EARLIER}, but is labelled not to"] * ran
                continue
            if ran and all(_depends_on_source(case, target) for target in targets):
                continue
        if run.mode == NEW_IR and (case.row.old_ir or "use_old_ir" in run.request["code"]):
            continue
        if difference := _difference(run):
            origin = f" from {EARLIER}" * (run.source == EARLIER)
            yield f"{run.mode} on {run.release}{origin}: {difference}"
            if run.release == SOURCE:
                return


def changed_parts(listed: Sequence[Case]) -> set[str]:
    """Which of the names and the keys differ from 1.8.5's in some run of these examples."""
    found = set()
    for run in (run for case in listed for t in TARGETS.values() for run in runs(case, t)):
        old = Run(run.case, run.source, run.mode.replace(NEW_IR, "static")).outcome
        if "values" in old and "values" in run.outcome:
            found |= {p for p in ("names", "keys") if part_of(old, p) != part_of(run.outcome, p)}
    return found


def execute(batch: Sequence[Run]) -> list[Json]:
    """Runs of one release."""
    outcomes: dict[Run, Json] = {}
    for mode, group in groupby(sorted(batch, key=lambda run: run.mode), lambda run: run.mode):
        runs = list(group)
        requests = [run.request for run in runs]
        outcomes |= zip(runs, answers(requests, runs[0].release, mode), strict=True)
    return [outcomes[run] for run in batch]


def answers(
    requests: Sequence[Json], release: str, mode: str, runner: Path = RUNNER, seconds: int = 900
) -> list[Json]:
    """The outcome of each request. They share a process for as long as it lives."""
    found: list[Json] = []
    while pending := requests[len(found) :]:
        files = {path.name: path.read_bytes() for path in (RUNNER, runner)}
        files["examples.json"] = json.dumps(pending).encode()
        done = forked.run(files, release, (runner.name, mode, "examples.json"), seconds)
        _, *lines = done.stdout.split(_MARK)
        if not lines:
            raise CannotRun(f"the runner did not start:\n{done.stderr[-2000:]}")
        found += (_kept(json.loads(line.partition("\n")[0])) for line in lines[1:])
        if len(found) < len(requests):
            found.append({"status": "crashed", "reason": f"exit status {done.returncode}"})
    return found


def _kept(outcome: Json) -> Json:
    """Paddle's messages hold paths of the machine that built or ran it."""
    if outcome["status"] != "raised":
        return outcome
    return {**outcome, "message": re.sub(r"/[\w./-]+/", "", outcome["message"])}
