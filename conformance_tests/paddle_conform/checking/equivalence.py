"""Legacy against new: a legacy class's outcome, compared directly with its successor's."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from ..judge import Status, Verdict, alike

_NEW = ("2.0", "nn")
# Clauses whose legacy cases have their 2.0 counterparts in another clause.
_SUCCEEDED_BY = {
    "exempt.by-function": "exempt.by-flag",
    "optimizer.minimize": "optimizer.grad-clip",
}


@dataclass(frozen=True)
class Pair:
    """One question, put to a legacy class on one target and to its successor on another."""

    legacy: Verdict
    new: Verdict

    @cached_property
    def equal(self) -> bool:
        return alike(self.legacy, self.new)

    @property
    def explained(self) -> bool:
        """A clause states the difference: by expecting two results, or in a note."""
        if Status.FAILED in (self.legacy.status, self.new.status):
            return False
        return self.legacy.expected != self.new.expected


def pairs(legacy: Iterable[Verdict], new: Iterable[Verdict]) -> Iterator[Pair]:
    successors = defaultdict(list)
    for verdict in new:
        if verdict.ran and _generation(verdict) in _NEW:
            successors[family(verdict)].append(verdict)
    for verdict in legacy:
        if verdict.ran and _generation(verdict) not in ("", *_NEW):
            yield from (Pair(verdict, successor) for successor in successors[family(verdict)])


def family(verdict: Verdict) -> tuple[str, str]:
    """The same for cases that put one question to the classes of different generations."""
    clause = verdict.clause.id
    return _SUCCEEDED_BY.get(clause, clause), verdict.case.name.partition("@")[0]


def _generation(verdict: Verdict) -> str:
    return verdict.case.name.partition("@")[2]
