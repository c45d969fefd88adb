"""What is known at one point of a program, on every path that leads there."""

from typing import NamedTuple

from . import events as e

Place = tuple[str, e.Site]
Mark = tuple[str, e.Token] | str
"""Something that was cleared: an object of a file, or one of the three below."""
EVERYTHING, THE_MODEL, THE_OPTIMIZER = "everything", "the model", "the optimizer"
Marks = frozenset[Mark]
_FRESH: Marks = frozenset([EVERYTHING])


class Evaluation(NamedTuple):
    place: Place
    conditions: tuple[e.Condition, ...]


class State(NamedTuple):
    cleared: Marks = _FRESH
    """Since the last backward pass."""
    added: frozenset[tuple[Place, Marks]] = frozenset()
    """The passes that may have added to older gradients, with what is known to be free of that."""
    unused: frozenset[Place] = frozenset()
    """The passes whose gradients nothing has used or cleared yet."""
    optimizers: int = 0
    """How many there may be: none, one, or 2 for more."""
    coasts: bool = False
    """Whether one may move a parameter whose gradient is zero."""
    frozen: frozenset[Place] = frozenset()
    """Where a parameter that had a gradient was stopped."""
    evaluating: frozenset[Evaluation] = frozenset()
    """The calls of ``eval()`` that may be the last switch."""
    evaluated: frozenset[Evaluation] = frozenset()
    """Those that were in force at some time within the current statement."""
    kept: frozenset[Evaluation] = frozenset()
    """Those under which a running function may have computed a part of a loss."""
    stored: frozenset[Place] = frozenset()
    """Those under which a model's output was stored in an object."""

    def with_cleared(self, marks: set[Mark]) -> "State":
        added = frozenset((place, known | marks) for place, known in self.added)
        return self._replace(cleared=self.cleared | marks, added=added, unused=frozenset())

    def without_cleared(self, marks: set[Mark]) -> "State":
        added = frozenset((place, known - marks) for place, known in self.added)
        return self._replace(cleared=self.cleared - marks, added=added)


def common(first: Marks, second: Marks) -> Marks:
    return second if EVERYTHING in first else first if EVERYTHING in second else first & second


def join(first: State | None, second: State | None) -> State | None:
    """None is a point that no path reaches."""
    if first is None or second is None or first == second:
        return first or second
    added = dict(first.added)
    for place, known in second.added:
        added[place] = common(added.get(place, known), known)
    return State(
        common(first.cleared, second.cleared),
        frozenset(added.items()),
        first.unused | second.unused,
        max(first.optimizers, second.optimizers),
        first.coasts or second.coasts,
        first.frozen | second.frozen,
        first.evaluating | second.evaluating,
        first.evaluated | second.evaluated,
        first.kept | second.kept,
        first.stored | second.stored,
    )
