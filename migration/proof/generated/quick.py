"""The few programs that the tests run. What they print on fluid is recorded."""

import json
from contextlib import suppress

from paddle_conform.errors import CannotRun
from paddle_conform.model import Json
from paddle_conform.recording import script_runs
from paddle_migrate.releases import SOURCES

from .. import RECORDINGS
from . import runs
from .recipe import draw
from .runs import Files, Outcome
from .verdict import Judge, Kind

SEEDS = (*range(10), 2298, 2623, 2903, 3007)
"""The last four have habits that go wrong only together."""
TARGET = "3.3"
_FOLDER = RECORDINGS / "generated"


def _is_fluid(release: str) -> bool:
    return release.rpartition(".")[0] in SOURCES


def replay(files: Files, release: str) -> Outcome:
    """From the recording on fluid, and live on later releases."""
    if not _is_fluid(release):
        return runs.run(files, release)
    recorded = script_runs.recorded(_FOLDER, release, "a generated program", runs.digest(files))
    return Outcome.from_json(json.loads(recorded["values"]["output"]))


def _kept(files: Files, release: str) -> Outcome:
    """A checkpoint differs from run to run, so what resumes from it must get the recorded one."""
    with suppress(CannotRun):
        if _is_fluid(release):
            return replay(files, release)
    return runs.cached(files, release)


def record(afresh: bool) -> list[str]:
    """Records every run on fluid that the verdicts need, and returns the faults."""
    outcomes: dict[str, dict[str, Json]] = {}

    def run(files: Files, release: str) -> Outcome:
        outcome = (runs.run if afresh else _kept)(files, release)
        if _is_fluid(release):
            printed = script_runs.of_output(json.dumps(outcome.to_json()))
            outcomes.setdefault(release, {})[runs.digest(files)] = printed
        return outcome

    verdicts = {seed: Judge(run).verdict(draw(seed), TARGET) for seed in SEEDS}
    for release, found in outcomes.items():

        def execute(ids: list[str], found: dict[str, Json] = found) -> list[Json]:
            return [found[name] for name in ids]

        script_runs.record(_FOLDER, release, {name: name for name in found}, execute, afresh)
    faulty = (Kind.SILENT, Kind.UNFIT)
    return [
        f"seed {seed}: {v.kind}: {v.detail}" for seed, v in verdicts.items() if v.kind in faulty
    ]
