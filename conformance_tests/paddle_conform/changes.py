"""``paddle-conform diff``: what changes between two targets, silent changes first."""

import textwrap
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from . import spelling, targets
from .clauses import CLAUSES
from .equivalence import family, ran, same_outcome
from .errors import CannotRun
from .judge import Verdict, judge_all
from .model import Kind, Note, Text

HEADINGS = {
    Kind.SILENT: Text("Silent changes: other numbers, no error", "静默变化：数值不同，且不报错"),
    Kind.BUG: Text("Upstream bugs", "上游缺陷"),
    Kind.API: Text("Changes of API", "接口差异"),
}
_GONE = Text("Only in {}", "仅存在于 {}")
_NOTHING = Text("No case differs.", "没有用例的结果不同。")


@dataclass(frozen=True)
class Change:
    kind: Kind
    before: Verdict
    after: Verdict

    @property
    def notes(self) -> list[tuple[str, Note]]:
        return [(v.target, v.note) for v in (self.before, self.after) if v.note]


def changes(first: Sequence[Verdict], second: Sequence[Verdict]) -> list[Change]:
    """One example for each clause and pair of notes, the most dangerous kind first."""
    ran_first, ran_second = ({v.id for v in side if ran(v)} for side in (first, second))
    families = defaultdict(list)
    for verdict in filter(ran, second):
        families[family(verdict)].append(verdict)
    found: dict[object, Change] = {}
    for before in filter(ran, first):
        for after in families[family(before)][::-1]:
            # Two classes are compared where one target lacks one of them: that is the migration.
            moved = before.id not in ran_second or after.id not in ran_first
            same_note = before.note is not None and before.note is after.note
            if same_note and before.expected == after.expected:
                continue  # Even if the outcomes differ, as they may for undefined behaviour.
            if (before.id == after.id or moved) and not same_outcome(before, after):
                change = Change(_kind(before, after), before, after)
                key = before.clause.id, change.kind, id(before.note), id(after.note)
                found.setdefault(key, change)
    return sorted(found.values(), key=lambda change: list(Kind).index(change.kind))


def _kind(before: Verdict, after: Verdict) -> Kind:
    notes = [verdict.note for verdict in (before, after) if verdict.note]
    numbers = before.case.request["kind"] not in ("signature", "describe")
    no_error = before.outcome["status"] == after.outcome["status"] == "values"
    if numbers and no_error and (not notes or any(note.is_silent for note in notes)):
        return Kind.SILENT
    return Kind.BUG if any(note.kind is Kind.BUG for note in notes) else Kind.API


def _names(verdicts: Sequence[Verdict]) -> set[str]:
    return {
        v.case.request["api"] for v in verdicts if v.case.request["kind"] == "signature" and ran(v)
    }


def _paragraph(text: str, language: str) -> str:
    # Chinese has no spaces to break at, so a terminal wraps it better than textwrap does.
    width = 100 if language == "en" else 10_000
    return textwrap.fill(text, width, initial_indent="  ", subsequent_indent="    ")


def _lines(change: Change, language: str) -> Iterator[str]:
    before, after = change.before, change.after
    yield f"{before.clause.id}: {before.clause.title[language]}"
    space = Text(" ", "")[language]
    for target, note in change.notes:
        text = f"{target}: {note.text[language]}{space}{note.advice[language]}"
        yield _paragraph(text, language)
    if not change.notes:
        yield _paragraph(before.clause.text[language], language)
    for verdict in (before, after):
        if verdict is before or before.id != after.id:
            yield f"  > {spelling.request(verdict.case.request)}"
        result = spelling.outcome(verdict.outcome, before.expected, after.expected)
        yield f"    {verdict.target} -> {textwrap.shorten(result, 300, placeholder=' ...')}"


def run(options: Namespace) -> int:
    language = options.language
    sides = [targets.recorded_or_reference(name) for name in (options.first, options.second)]
    first, second = (judge_all(CLAUSES, side) for side in sides)
    for side, verdicts in zip(sides, (first, second), strict=True):
        if not any(map(ran, verdicts)):
            raise CannotRun(f"the recording of {side.identity.name} has none of today's cases")
        if stale := sum(verdict.outcome["status"] == "stale" for verdict in verdicts):
            print(f"{side.identity.name}: {stale} cases are not in the recording, and are left out")
    found = changes(first, second)
    for kind, heading in HEADINGS.items():
        if own := [change for change in found if change.kind is kind]:
            print(f"== {heading[language]} ({len(own)})\n")
            for change in own:
                print(*_lines(change, language), "", sep="\n")
    names = _names(first), _names(second)
    # An adapter has no signatures, so its lack of a name says nothing.
    only = [sorted(names[0] - names[1]), sorted(names[1] - names[0])] if all(names) else [[], []]
    for side, own_names in zip(sides, only, strict=True):
        if own_names:
            print(f"== {_GONE[language].format(side.identity.name)}\n", *own_names, "", sep="\n")
    if not found and not any(only):
        print(_NOTHING[language])
    return 0
