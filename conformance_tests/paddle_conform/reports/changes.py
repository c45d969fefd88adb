"""What changes between two targets."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ..checking.equivalence import family
from ..judge import Verdict, alike
from ..model import Kind, Note, Text
from . import titles

HEADINGS = {
    Kind.SILENT: Text(
        "Silent changes: different numbers, no error", "静默变化：数值不同，且不报错"
    ),
    Kind.BUG: Text("Upstream bugs", "上游缺陷"),
    Kind.API: Text("Changes of API", "接口差异"),
}


@dataclass(frozen=True)
class Change:
    kind: Kind
    before: Verdict
    after: Verdict
    title: Text

    @property
    def notes(self) -> list[tuple[str, Note]]:
        return [(v.target, v.note) for v in (self.before, self.after) if v.note]


def changes(first: Sequence[Verdict], second: Sequence[Verdict]) -> list[Change]:
    """One example for each change, the most dangerous kind first."""
    old, new = _by_family(first), _by_family(second)
    found: dict[object, Change] = {}
    for key in old:
        for before, after in itertools.product(old[key], new.get(key, [])[::-1]):
            if alike(before, after) or not _is_a_move(before, after, old[key], new[key]):
                continue
            if title := titles.title(before, after):
                change = Change(_kind(before, after), before, after, title)
                found.setdefault((before.clause.id, change.kind, title), change)
    return sorted(found.values(), key=lambda change: list(Kind).index(change.kind))


def _by_family(verdicts: Sequence[Verdict]) -> dict[tuple[str, str], list[Verdict]]:
    families = defaultdict(list)
    for verdict in verdicts:
        if verdict.ran:
            families[family(verdict)].append(verdict)
    return families


def _is_a_move(before: Verdict, after: Verdict, old: list[Verdict], new: list[Verdict]) -> bool:
    """Whether a user could go from the one call to the other, and meet their difference."""
    if before.id == after.id:
        return True
    # Two classes are compared where one target lacks one of them: that is the migration.
    if any(v.id == before.id for v in new) and any(v.id == after.id for v in old):
        return False
    # A spelling that a release refuses is not what the other clause's spelling replaces.
    if before.clause is not after.clause and "raised" in (
        v.outcome["status"] for v in (before, after)
    ):
        return False
    # Nor has a class's fault come or gone if the other target has it too.
    sides = ((before, after, new), (after, before, old))
    return not any(
        one.note and not other.note and any(v.note is one.note for v in beside_other)
        for one, other, beside_other in sides
    )


def _kind(before: Verdict, after: Verdict) -> Kind:
    notes = [verdict.note for verdict in (before, after) if verdict.note]
    numbers = before.case.request["kind"] not in ("signature", "describe")
    no_error = before.outcome["status"] == after.outcome["status"] == "values"
    if numbers and no_error and (not notes or any(note.is_silent for note in notes)):
        return Kind.SILENT
    return Kind.BUG if any(note.kind is Kind.BUG for note in notes) else Kind.API
