"""The table and summary that ``paddle-conform run`` prints."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..checking.equivalence import Pair
from ..checking.selection import KnownFailures
from ..judge import Status, Verdict, first_difference, tolerance_for
from ..model import PYTORCH, Returns
from ..releases import VERSIONS
from . import spans, spelling
from .cells import cell
from .same_answers import same_as

_WORDS = {Status.FAILED: "FAILED", Status.CONFORMS: "ok", Status.ABSENT: "no such API"}
_LEGEND = """\
ran: how many of the clause's cases were run; the result is of those    ok: as the clause says
no such API: the target lacks it    not asked: no case can be put to this target
not run: needs a GPU or a missing package    known: listed as a known failure
Differences:  silent: different numbers, no error    bug: upstream bug    api: different API"""


def table(
    verdicts: Sequence[Verdict], recorded: Mapping[str, Sequence[Verdict]], known: KnownFailures
) -> Iterator[str]:
    """A row for each clause. Neighbouring releases with the same result are named together."""
    rows = [["clause", "ran", verdicts[0].target, "recorded releases" if recorded else ""]]
    releases = {version: _by_clause(own) for version, own in recorded.items()}
    for clause, own in _by_clause(verdicts).items():
        words = {version: _word(column[clause], known) for version, column in releases.items()}
        runs = itertools.groupby(words, words.__getitem__)
        history = " | ".join(f"{spans.in_words(list(run)).en}: {word}" for word, run in runs)
        ran = f"{sum(verdict.ran for verdict in own)} of {len(own)}"
        rows.append([clause, ran, _word(own, known), history])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
    yield ""
    yield _LEGEND


def _by_clause(verdicts: Iterable[Verdict]) -> dict[str, list[Verdict]]:
    return {key: list(own) for key, own in itertools.groupby(verdicts, lambda v: v.clause.id)}


def _word(verdicts: Sequence[Verdict], known: KnownFailures) -> str:
    found = cell([verdict for verdict in verdicts if not known.covers(verdict)])
    if found.status is not Status.FAILED and any(map(known.covers, verdicts)):
        return "known"
    return found.kind.value if found.kind else _WORDS.get(found.status, found.status.value)


def failure(verdict: Verdict, rerun: str = "paddle-conform run") -> Iterator[str]:
    yield f"FAILED {verdict.id} on {verdict.target}: {verdict.problem}"
    if not verdict.ran:
        return
    yield f"  clause:   {verdict.clause.title.en}. {verdict.clause.text.en}"
    yield f"  call:     {spelling.request(verdict.case.request)}"
    yield f"  expected: {spelling.expectation(verdict.expected)}"
    yield f"  actual:   {spelling.outcome(verdict.outcome, verdict.expected)}"
    if isinstance(verdict.expected, Returns) and "values" in verdict.outcome:
        sides = verdict.expected.values, verdict.outcome["values"]
        if found := first_difference(*sides, tolerance_for(verdict.case.request)):
            yield f"  first:    {found}"
    if "at" in verdict.outcome:
        yield f"  at:       {verdict.outcome['at']}"
    yield f"  same as:  {_who(same_as(verdict))}"
    if rerun:
        yield f"  again:    {rerun} --case {verdict.id}"


def _who(targets: Sequence[str]) -> str:
    if not targets:
        return "no recorded release"
    releases = [name for name in targets if name != PYTORCH]
    if len(releases) == len(VERSIONS):
        releases = [f"{VERSIONS[0]} to {VERSIONS[-1]} (every recorded release)"]
    paddle = [f"Paddle {', '.join(releases)}"] if releases else []
    return " and ".join(paddle + [PYTORCH] * (PYTORCH in targets))


def lacking(verdicts: Sequence[Verdict]) -> Iterator[str]:
    """What an adapter would have to add in order to be asked more."""
    reasons = Counter(v.outcome["reason"] for v in verdicts if v.status is Status.ABSENT)
    for reason, count in reasons.most_common():
        yield f"Absent ({count}): {reason}"


def counts(label: str, verdicts: Sequence[Verdict], known: KnownFailures) -> str:
    found = Counter(verdict.status for verdict in verdicts if not known.covers(verdict))
    words = {Status.CONFORMS: "conform", Status.DIFFERS: "differ as noted"}
    order = (Status.CONFORMS, Status.DIFFERS, Status.ABSENT, Status.NOT_ASKED, Status.NOT_RUN)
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
