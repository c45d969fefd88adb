"""The title of a change, which says what changed, and in which series."""

import itertools

from ..judge import Status, Verdict, alike
from ..model import Text
from ..releases import VERSIONS, short
from .same_answers import answer_of

_ONE_SUBJECT = Text("{0}: formerly {1}, now {3}", "{0}：原先{1}，现在{3}")
_TWO_SUBJECTS = Text("{0}: formerly {1}. {2}: now {3}", "{0}：原先{1}。{2}：现在{3}")


def title(before: Verdict, after: Verdict) -> Text | None:
    """None if the notes say the same of both, so that only a detail differs."""
    clause = before.clause
    if Status.FAILED in (before.status, after.status):
        return _unexplained(before, after)
    if _of_generations(before, after) or not (note := after.note or before.note):
        return clause.between_generations or _unexplained(before, after)
    words = {}
    for language in ("en", "zh"):
        old, new = (
            (gist[0], _spaced(gist[1 if side.note else 2], language))
            for side in (before, after)
            for gist in [getattr((side.note or note).gist, language)]
        )
        if old == new:
            return None
        pattern = _ONE_SUBJECT if old[0] == new[0] else _TWO_SUBJECTS
        words[language] = pattern[language].format(*old, *new)
    return Text(**words)


def date(before: Verdict, after: Verdict) -> Text:
    """Between two recorded releases: each series in which the answer changed. It may be empty."""
    series = []
    if {before.target, after.target} <= set(VERSIONS) and not _of_generations(before, after):
        early, late = sorted((before, after), key=lambda side: VERSIONS.index(side.target))
        between = VERSIONS[VERSIONS.index(early.target) : VERSIONS.index(late.target) + 1]
        answers = filter(None, (answer_of(version, late, early) for version in between))
        series = [short(b.target) for a, b in itertools.pairwise(answers) if not alike(a, b)]
    if not series:
        return Text("", "")
    return Text(f" (changed in {', '.join(series)})", f"（在 {'、'.join(series)} 中变化）")


def _of_generations(before: Verdict, after: Verdict) -> bool:
    """The clause itself expects different things of the two classes."""
    return before.case.expect != after.case.expect


def _unexplained(before: Verdict, after: Verdict) -> Text:
    """One side is somebody's own recording, about which there are no notes."""
    en, zh = before.clause.title.en, before.clause.title.zh
    if before.status is Status.CONFORMS is not after.status:
        return Text(f"“{en}” no longer holds", f"“{zh}”不再成立")
    if after.status is Status.CONFORMS is not before.status:
        return Text(f"“{en}” now holds", f"“{zh}”现在成立")
    return Text(f"Another result for “{en}”", f"“{zh}”的结果不同")


def _spaced(words: str, language: str) -> str:
    return f" {words}" if language == "zh" and words[0].isascii() else words
