"""Compares the passes that both scripts make on the same input: their mode and their results."""

from collections.abc import Iterator, Sequence

from .messages import say
from .reasons import Place, Reason, are_near
from .records import Pass

_SAME_INPUT = 1e-4


def _sizes(arrays: Sequence[Sequence[float]]) -> list[float]:
    return sorted(array[0] for array in arrays)


def _unmatched(old: Pass, new: Pass, part: str, rtol: float) -> list[bool]:
    """For each array that has one of its size in the other pass, whether all of those differ."""
    ours, theirs = sorted((getattr(old, part), getattr(new, part)), key=len)
    return [
        not any(are_near(array, other, rtol) for other in theirs)
        for array in ours
        if array[0] in _sizes(theirs)
    ]


def _has_same_input(old: Pass, new: Pass) -> bool:
    found = _unmatched(old, new, "inputs", _SAME_INPUT)
    return old.weights == new.weights > 0 and bool(found) and not any(found)


def _has_other_output(old: Pass, new: Pass, rtol: float) -> bool:
    """One script may return more than the other. Then it takes no match at all."""
    found = _unmatched(old, new, "outputs", rtol)
    return any(found) if _sizes(old.outputs) == _sizes(new.outputs) else bool(found) and all(found)


def _partners(olds: Sequence[Pass], news: Sequence[Pass]) -> Iterator[tuple[Pass, Pass]]:
    """The nth pass on an input goes with the nth, if both scripts make as many."""
    for old in olds:
        own = [other for other in olds if _has_same_input(old, other)]
        theirs = [new for new in news if _has_same_input(old, new)]
        if theirs and len(own) == len(theirs):
            yield old, theirs[own.index(old)]


class PassJudge:
    def __init__(self, rtol: float, is_one_mode: bool) -> None:
        self.rtol, self.is_one_mode = rtol, is_one_mode
        self.evaluations = 0
        # By their number of weights, the models that return different things in training too.
        self._unlike: set[int] = set()
        # And those that are given the same input in training.
        self._fed_alike: set[int] = set()
        # The first pair of passes whose results differ.
        self.differing: tuple[Pass, Pass] | None = None

    def see(self, olds: Sequence[Pass], news: Sequence[Pass]) -> Iterator[Reason]:
        for old, new in _partners(olds, news):
            yield from self._compare(old, new)

    def see_last(self, olds: Sequence[Pass], news: Sequence[Pass]) -> Iterator[Reason]:
        """Random data may differ once the scripts have run on. Modes can still be compared."""
        yield from self.see(olds, news)
        if olds and news and not any(_has_same_input(old, new) for old in olds for new in news):
            old, new = olds[0], news[0]
            if old.weights == new.weights and not (old.learns and new.learns):
                yield from self._mode(old, new)
                is_alike = old.history == new.history and _sizes(old.inputs) == _sizes(new.inputs)
                if is_alike and old.inputs and old.weights in self._fed_alike:
                    yield Reason(
                        say("evaluation-input"), "evaluation", Place(old.at), Place(new.at)
                    )

    def _mode(self, old: Pass, new: Pass) -> Iterator[Reason]:
        stage = "forward" if old.learns and new.learns else "evaluation"
        places = Place(old.at), Place(new.at)
        if old.moves_statistics != new.moves_statistics:
            side = "old" if old.moves_statistics else "new"
            yield Reason(say("mode-statistics", side=side), stage, *places)
        elif bool(old.dropout) != bool(new.dropout) and stage == "evaluation":
            yield Reason(say("mode-dropout", side="old" if old.dropout else "new"), stage, *places)

    def _compare(self, old: Pass, new: Pass) -> Iterator[Reason]:
        modes, places = [*self._mode(old, new)], (Place(old.at), Place(new.at))
        yield from modes
        is_same_kind = self.is_one_mode and old.dropout.keys() == new.dropout.keys()
        if is_same_kind and old.dropout != new.dropout:
            rate = next(rate for rate in old.dropout if old.dropout[rate] != new.dropout[rate])
            side = "old" if old.dropout[rate] > new.dropout[rate] else "new"
            yield Reason(say("dropout-amount", rate=rate, side=side), "forward", *places)
        differs = _has_other_output(old, new, self.rtol)
        if old.learns and new.learns:
            self._fed_alike.add(old.weights)
            self._unlike.update([old.weights] if differs else [])
            return
        self.evaluations += 1
        if differs and not modes and old.weights not in self._unlike:
            self.differing = self.differing or (old, new)
            yield Reason(say("evaluation"), "evaluation", *places)
