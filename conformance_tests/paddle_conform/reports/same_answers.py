"""What the recorded targets answer to the question of some verdict."""

from collections import defaultdict
from functools import cache

from ..judge import Verdict, alike
from ..model import Crashes
from ..targets.recorded import RECORDED, recorded_verdicts


def same_as(verdict: Verdict) -> list[str]:
    """The recorded targets that give this verdict's answer."""
    answers = {name: answer_of(name, verdict) for name in RECORDED} if verdict.ran else {}
    return [name for name, answer in answers.items() if answer and _gives(verdict, answer)]


def _gives(verdict: Verdict, answer: Verdict) -> bool:
    if isinstance(answer.expected, Crashes):  # The recording shows only one of its ways to fail.
        return "values" not in verdict.outcome
    return alike(verdict, answer)


def answer_of(name: str, *verdicts: Verdict) -> Verdict | None:
    """To the first of these cases that it ran, or else to their question in its own spelling."""
    asked = _by_question(name).get(_question(verdicts[0]), [])
    same_case = (other for verdict in verdicts for other in asked if other.id == verdict.id)
    same_question = (other for other in asked[::-1] if other.case.expect == verdicts[0].case.expect)
    return next(same_case, None) or next(same_question, None)


def _question(verdict: Verdict) -> str:
    return verdict.id.partition("@")[0]


@cache
def _by_question(name: str) -> dict[str, list[Verdict]]:
    found = defaultdict(list)
    for verdict in recorded_verdicts(name):
        if verdict.ran:
            found[_question(verdict)].append(verdict)
    return found
