"""``paddle-conform diff``: what changes between two targets, silent changes first."""

import textwrap
from argparse import Namespace
from collections.abc import Iterator, Sequence

from ..clauses import CLAUSES
from ..errors import CannotRun
from ..judge import Verdict, judge_all
from ..model import REFERENCE, Text
from ..targets import choosing
from . import spelling, titles
from .changes import HEADINGS, Change, changes

_GONE = Text("Only in {}", "仅存在于 {}")
_NOTHING = Text("No case differs.", "没有用例的结果不同。")


def _names(verdicts: Sequence[Verdict]) -> set[str]:
    return {
        v.case.request["api"] for v in verdicts if v.case.request["kind"] == "signature" and v.ran
    }


def _paragraph(text: str, language: str) -> str:
    # Chinese has no spaces to break at, so a terminal wraps it better than textwrap does.
    width = 100 if language == "en" else 10_000
    return textwrap.fill(text, width, initial_indent="  ", subsequent_indent="    ")


def _lines(change: Change, language: str) -> Iterator[str]:
    before, after = change.before, change.after
    date = titles.date(before, after)
    yield f"{before.clause.id}: {change.title[language]}{date[language]}"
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


def _verdicts(name: str) -> list[Verdict]:
    if name != REFERENCE:
        return judge_all(CLAUSES, choosing.recorded(name))
    with choosing.reference() as target:
        return judge_all(CLAUSES, target)


def run(options: Namespace) -> int:
    language = options.language
    first, second = sides = _verdicts(options.first), _verdicts(options.second)
    for side in sides:
        if not any(verdict.ran for verdict in side):
            raise CannotRun(f"the recording of {side[0].target} has none of today's cases")
        if stale := sum(verdict.outcome["status"] == "stale" for verdict in side):
            print(f"{side[0].target}: {stale} cases are not in the recording, and are left out")
    # From both sides: a case that one side lacks would look like a class that it lacks.
    left_out = {v.id for side in sides for v in side if v.outcome["status"] == "stale"}
    first, second = ([v for v in side if v.id not in left_out] for side in sides)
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
            print(f"== {_GONE[language].format(side[0].target)}\n", *own_names, "", sep="\n")
    if not found and not any(only):
        print(_NOTHING[language])
    return 0
