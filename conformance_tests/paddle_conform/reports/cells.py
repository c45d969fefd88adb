"""What a table says of one clause on one target."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..judge import Status, Verdict
from ..model import Clause, Kind
from ..releases import span

# An adapter that lacks a method has no such API, even if other cases could not be put to it.
_ORDER = (Status.FAILED, Status.DIFFERS, Status.CONFORMS, Status.NOT_RUN, Status.ABSENT)


@dataclass(frozen=True)
class Cell:
    """Equal cells say the same for the same reasons, so a table may merge them."""

    status: Status
    kind: Kind | None = None
    notes: frozenset[int] = frozenset()


def cell(verdicts: Sequence[Verdict]) -> Cell:
    """From some or all of the cases of one clause, on one target."""
    found = {verdict.status for verdict in verdicts}
    status = next((status for status in _ORDER if status in found), Status.NOT_ASKED)
    if status is Status.ABSENT and is_left_out(verdicts[0].clause, verdicts[0].target):
        return Cell(Status.NOT_ASKED)
    notes = [verdict.note for verdict in verdicts if verdict.note]
    kind = min((note.kind for note in notes), key=list(Kind).index, default=None)
    return Cell(status, kind if status is Status.DIFFERS else None, frozenset(map(id, notes)))


def is_left_out(clause: Clause, release: str) -> bool:
    """The release has the clause's subject, but no case is written in its spelling."""
    return release in span(clause.exists) and all(release not in c.present for c in clause.cases)
