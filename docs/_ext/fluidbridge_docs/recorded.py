"""The recordings, judged once for the whole build, and the anchors of clauses."""

import functools

from docutils import nodes

from paddle_conform.clauses import CLAUSES
from paddle_conform.judge import Verdict, judge_all
from paddle_conform.model import Clause
from paddle_conform.recording import RecordedTarget
from paddle_conform.targets import RECORDED


@functools.cache
def recorded_verdicts() -> list[Verdict]:
    return [v for target in RECORDED for v in judge_all(CLAUSES, RecordedTarget(target))]


def anchor(clause: Clause, target: str = "") -> str:
    return nodes.make_id(f"clause-{clause.id}-{target}")
