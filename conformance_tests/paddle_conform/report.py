"""The table and summary that ``paddle-conform run`` prints."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from . import spelling
from .equivalence import Pair
from .judge import Status, Verdict, overall
from .model import Clause, Kind
from .selection import KnownFailures

_CELLS = {
    Status.FAILED: "FAILED",
    Status.CONFORMS: "ok",
    Status.NOT_RUN: "not run",
    Status.ABSENT: "-",
}
_LEGEND = """\
ok: as the clause says    -: no such API    not run: needs a GPU or a missing package
Noted differences:  silent: other numbers, no error    bug: upstream bug    api: other API"""


def worst_kind(verdicts: Sequence[Verdict]) -> Kind:
    kinds = {verdict.note.kind for verdict in verdicts if verdict.note}
    return next(kind for kind in Kind if kind in kinds)


def table(
    clauses: Sequence[Clause], columns: Mapping[str, Sequence[Verdict]], known: KnownFailures
) -> Iterator[str]:
    rows = [["clause", "cases", *columns]]
    for clause in clauses:
        cells = []
        for verdicts in columns.values():
            own = [verdict for verdict in verdicts if verdict.clause is clause]
            status = overall(verdict for verdict in own if not known.covers(verdict))
            if status is not Status.FAILED and any(map(known.covers, own)):
                cells.append("known")
            else:
                cells.append(worst_kind(own).value if status is Status.DIFFERS else _CELLS[status])
        rows.append([clause.id, str(len(clause.cases)), *cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
    yield ""
    yield _LEGEND


def failure(verdict: Verdict, rerun: str = "paddle-conform run") -> Iterator[str]:
    yield f"FAILED {verdict.id} on {verdict.target}: {verdict.problem}"
    yield f"  clause:   {verdict.clause.title.en}. {verdict.clause.text.en}"
    yield f"  call:     {spelling.request(verdict.case.request)}"
    yield f"  expected: {spelling.expectation(verdict.expected)}"
    yield f"  actual:   {spelling.outcome(verdict.outcome, verdict.expected)}"
    yield f"  again:    {rerun} --case {verdict.id}"


def counts(label: str, verdicts: Sequence[Verdict], known: KnownFailures) -> str:
    found = Counter(verdict.status for verdict in verdicts if not known.covers(verdict))
    words = {Status.CONFORMS: "conform", Status.DIFFERS: "differ as noted"}
    order = (Status.CONFORMS, Status.DIFFERS, Status.ABSENT, Status.NOT_RUN)
    parts = [f"{found[s]} {words.get(s, s.value)}" for s in order if found[s]]
    if excused := sum(map(known.covers, verdicts)):
        parts.append(f"{excused} known to fail")
    return f"{label}: {', '.join([*parts, f'{found[Status.FAILED]} failed'])}"


def equivalence(label: str, pairs: Sequence[Pair]) -> str:
    different = [pair for pair in pairs if not pair.equal]
    explained = sum(pair.explained for pair in different)
    return (
        f"Legacy against new, {label}: {len(pairs) - len(different)} equal, "
        f"{explained} differ as a clause says, {len(different) - explained} unexplained"
    )
