"""A seeded sample of the generated calls, recorded on 1.8.5, to be run live on the latest release.

The recording names each run by its code, so it stays good when the tables' examples change.
"""

import random
from collections.abc import Sequence

from paddle_conform.model import Json
from paddle_conform.recording import script_runs
from paddle_conform.recording.files import Recording, path_of
from paddle_migrate.mapping import loader
from paddle_migrate.releases import LATEST

from .. import RECORDINGS, rows
from . import generator, outcomes, recipes, verdicts
from .outcomes import Question

FOLDER = RECORDINGS / "sweep"
SEED, ROWS, CALLS_OF_A_ROW = 0, 25, 3
WHOLE_ROW = "fluid.layers.hard_sigmoid"
"""All its calls are in the sample. The tests spoil it, to show that the sweep notices."""


def _sample() -> list[rows.Case]:
    """Only calls that fluid runs, and without chance, so that one recorded run says all."""
    chance = random.Random(SEED)
    listed = [case for table in loader.tables() for case in rows.cases(table)]
    listed = [case for case in listed if "random" not in case.tags and case.row.takes]
    names = [*chance.sample(sorted({case.row.name for case in listed}), ROWS), WHOLE_ROW]
    accepts = verdicts.accepted_by(rows.SOURCE, outcomes.cached)
    made = generator.generate(
        [case for case in listed if case.row.name in names], accepts, every=3
    ).cases
    made = [case for case, runs in zip(made, accepts(made), strict=True) if runs]
    found = []
    for name in dict.fromkeys(names):
        calls = [case for case in made if case.row.name == name]
        count = len(calls) if name == WHOLE_ROW else min(len(calls), CALLS_OF_A_ROW)
        found += chance.sample(calls, count)
    return [case for case in found if _is_steady(case)]


def _is_steady(case: rows.Case) -> bool:
    asked = verdicts.before(case)
    again = outcomes.cached([question._replace(attempt=1) for question in asked])
    pairs = zip(outcomes.cached(asked), again, strict=True)
    return all(one.get("values") == other.get("values") for one, other in pairs)


def record(afresh: bool = False) -> list[str]:
    asked = {
        f"{case.row.name} {question.mode} {case.row.examples[0]}": question
        for case in _sample()
        for question in verdicts.before(case)
    }

    def execute(names: list[str]) -> list[Json]:
        return outcomes.live([asked[name] for name in names])

    digests = {name: question.digest for name, question in asked.items()}
    script_runs.record(FOLDER, rows.SOURCE, digests, execute, afresh)
    return []


def cases() -> list[rows.Case]:
    names = Recording.read(path_of(rows.SOURCE, folder=FOLDER)).entries
    calls = dict.fromkeys(tuple(name.split(" ", 2)[::2]) for name in names)
    return [recipes.case_of("sweep", loader.rows()[row], example) for row, example in calls]


def _ask(questions: Sequence[Question]) -> list[Json]:
    if not questions or questions[0].release != rows.SOURCE:
        return outcomes.live(questions)
    digests = (question._replace(attempt=0).digest for question in questions)
    return [script_runs.recorded(FOLDER, rows.SOURCE, "the sweep", digest) for digest in digests]


def faults(listed: Sequence[rows.Case]) -> list[verdicts.Verdict]:
    return [v for v in verdicts.judge(listed, _ask, [LATEST.name]) if v.kind == "fault"]
