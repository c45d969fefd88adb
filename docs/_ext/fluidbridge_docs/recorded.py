"""The recordings' verdicts, and the anchors of clauses."""

from docutils import nodes

from paddle_conform.judge import Verdict
from paddle_conform.model import Clause
from paddle_conform.targets import recorded


def recorded_verdicts() -> list[Verdict]:
    return [v for target in recorded.RECORDED for v in recorded.recorded_verdicts(target)]


def anchor(clause: Clause, target: str = "") -> str:
    return nodes.make_id(f"clause-{clause.id}-{target}")
