"""What the real releases do with generated calls. It is kept on disk, outside the repository."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import NamedTuple

from paddle_conform import oracles
from paddle_conform.model import Json

from .. import digest, rows

RUNNER = Path(__file__).with_name("runner.py")
_BATCH, _SECONDS = 250, 180


class Question(NamedTuple):
    release: str
    mode: str
    code: str
    random: bool
    forward_only: bool = False
    attempt: int = 0
    """Another number runs the same code again."""

    @property
    def request(self) -> Json:
        is_old_ir = self.release == rows.LATEST and self.mode == "static"
        return {**self._asdict(), "setup": rows.old_ir_setup() if is_old_ir else ""}

    @property
    def digest(self) -> str:
        return digest(json.dumps([self.request, _runners_digest()]))


@cache
def _runners_digest() -> str:
    return digest(RUNNER.read_text("utf-8") + rows.RUNNER.read_text("utf-8"))


def _batches(questions: Sequence[Question]) -> list[list[Question]]:
    groups = defaultdict(list)
    for question in dict.fromkeys(questions):
        groups[question.release, question.mode].append(question)
    return [g[at : at + _BATCH] for g in groups.values() for at in range(0, len(g), _BATCH)]


def live(questions: Sequence[Question]) -> list[Json]:
    found: dict[Question, Json] = {}
    for batch in _batches(questions):
        requests = [question.request for question in batch]
        answers = rows.answers(requests, batch[0].release, batch[0].mode, RUNNER, _SECONDS)
        found |= zip(batch, answers, strict=True)
    return [found[question] for question in questions]


def cached(questions: Sequence[Question]) -> list[Json]:
    path = oracles.launcher(rows.SOURCE).parents[1] / "sweep.sqlite"
    found: dict[Question, Json] = {}
    with closing(sqlite3.connect(path, timeout=120)) as store:
        store.execute("create table if not exists outcomes (digest text primary key, outcome text)")
        for question in questions:
            select = "select outcome from outcomes where digest = ?"
            for (kept,) in store.execute(select, [question.digest]).fetchall():
                found[question] = json.loads(kept)
        for batch in _batches([question for question in questions if question not in found]):
            found |= zip(batch, live(batch), strict=True)
            with store:
                made = [(question.digest, json.dumps(found[question])) for question in batch]
                store.executemany("replace into outcomes values (?, ?)", made)
    return [found[question] for question in questions]
