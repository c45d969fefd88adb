"""Finds the first layer or operator whose output has no equal in the other run.

The scripts need not use the same operators, so outputs are matched by value. One with no match is
harmless if something computed from it has a match: the scripts took two ways to one result.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .messages import say
from .reasons import Place, Reason
from .records import Lines, Run

# An output matches within this gap, or within this many times the gap of its inputs.
_MATCH = 2e-5
_GROWTH = 10
_WIDEST = 0.05
# A loss sums so much that it hides small differences, and rounds less.
_MATCH_OF_A_NUMBER = 3e-6
# From inputs that are further apart than this, a gap may be rounding that has grown.
_CLEAN = 1e-4


@dataclass
class Operator:
    number: int
    name: str
    inputs: list[int]
    at: Lines
    shape: list[int]
    norm: float
    sketch: list[float]
    # Whether a match says anything, and whether a gradient flows through it.
    tells: bool
    learns: bool
    layer: str | None = None
    made: Lines = ()
    # Its nearest output in the other run, and their distance over its size.
    partner: "Operator | None" = field(default=None, repr=False)
    gap: float | None = None
    inherited: float = 0.0
    is_matched: bool = False
    is_harmless: bool = False

    @property
    def place(self) -> Place:
        return Place(self.at, self.name, self.layer, self.made)

    @property
    def differs(self) -> bool:
        return not self.is_matched and not self.is_harmless


class Layers(NamedTuple):
    step: int
    new: list[Operator]
    # What the trace shows to be wrong with the gradients.
    causes: list[Reason]
    # Where the outputs begin to differ, if they do.
    first: Operator | None = None
    origin: Reason | None = None
    # Whether they differ at once, and not little by little.
    is_abrupt: bool = False


def _on_the_way_to_the_loss(run: Run) -> list[Operator]:
    every = {f["number"]: Operator(**f) for trace in run.traces for f in trace["operators"]}
    wanted = {number for trace in run.traces for number in trace["roots"] or ()}
    wanted = wanted & every.keys() or {*every}
    for number in sorted(every, reverse=True):
        if number in wanted:
            wanted.update(every[number].inputs)
    return [every[number] for number in sorted(wanted & every.keys())]


def _match(ours: list[Operator], theirs: list[Operator]) -> None:
    by_size = defaultdict(list)
    for other in theirs:
        by_size[np.prod(other.shape)].append(other)
    sketches = {size: np.array([o.sketch for o in group]) for size, group in by_size.items()}
    known: dict[int, Operator] = {}
    for operator in ours:
        inputs = [known[number] for number in operator.inputs if number in known]
        gaps = (max(i.inherited, i.gap or 0.0) if i.is_matched else i.inherited for i in inputs)
        operator.inherited, size = max(gaps, default=0.0), np.prod(operator.shape)
        if size in sketches:
            with np.errstate(all="ignore"):
                apart = np.linalg.norm(sketches[size] - operator.sketch, axis=1)
            nearest = int(np.nan_to_num(apart, nan=np.inf).argmin())
            operator.partner = by_size[size][nearest]
            operator.gap = float(apart[nearest]) / (max(operator.norm, operator.partner.norm) or 1)
            least = _MATCH_OF_A_NUMBER if size == 1 else _MATCH
            growth = 1 if size == 1 else _GROWTH
            operator.is_matched = operator.gap <= min(_WIDEST, least + growth * operator.inherited)
        known[operator.number] = operator
    _excuse(known)


def _excuse(known: dict[int, Operator]) -> None:
    """A loss can match by chance, so it does not vouch for an output that is only nearly equal."""
    by_arrays: set[int] = set()
    by_numbers: set[int] = set()
    for operator in reversed(known.values()):
        is_near = operator.gap is not None and operator.gap < _WIDEST and len(operator.sketch) > 1
        is_vouched = operator.number in by_numbers and not is_near
        operator.is_harmless = operator.number in by_arrays or is_vouched
        vouches = operator.is_matched and operator.tells
        if operator.number in by_arrays or (vouches and len(operator.sketch) > 1):
            by_arrays.update(operator.inputs)
        elif vouches or is_vouched:
            by_numbers.update(operator.inputs)


def _first(operators: list[Operator]) -> Operator | None:
    """Masks and labels may be prepared differently, so those count only where they are used."""
    differing = {operator.number: operator for operator in operators if operator.differs}
    operator = min(differing.values(), key=lambda found: not found.learns, default=None)
    while operator and (earlier := differing.keys() & operator.inputs):
        operator = differing[min(earlier)]
    return operator


def _counterpart(
    first: Operator | None, own: list[Operator], other: Operator | None
) -> Operator | None:
    """An operator that does nothing in one script has a match, yet it is the one to look at."""
    if first is None or other is None or first.name.lower() == other.name.lower():
        return first
    before = (o for o in own if o.number in first.inputs and o.name.lower() == other.name.lower())
    return next((o for o in before if o.partner and o.partner.number in other.inputs), first)


def _cut(side: str, ours: list[Operator], theirs: list[Operator]) -> Reason | None:
    """An output that stops the gradient, where every equal output of the other run passes it."""
    known = {operator.number: operator for operator in ours}
    for operator in ours:
        inputs = [known[number] for number in operator.inputs if number in known]
        partner = operator.partner
        if operator.learns or not operator.tells or not operator.is_matched or partner is None:
            continue
        equals = [other for other in theirs if other.sketch == partner.sketch]
        if all(other.learns for other in equals) and (not inputs or any(i.learns for i in inputs)):
            places = (partner.place, operator.place)[:: 1 if side == "new" else -1]
            return Reason(say("cut", side=side, name=operator.name), "backward", *places)
    return None


def _left_over(run: Run) -> dict[str, Any]:
    return next((trace.get("left_over") or {} for trace in run.traces), {})


def _uncleared(old: Run, new: Run) -> list[Reason]:
    step = {run.script.side: last for run in (old, new) for last in run.steps}
    held = {
        side: any(_left_over(run).get(str(index)) for index in step[side].gradients)
        for side, run in (("old", old), ("new", new))
        if side in step
    }
    if len(set(held.values())) < 2:
        return []
    message = say("uncleared", side="old" if held["old"] else "new")
    return [Reason(message, "backward", Place(step["old"].loss_at), Place(step["new"].loss_at))]


def compare(old_run: Run, new_run: Run, step: int) -> Layers:
    old, new = map(_on_the_way_to_the_loss, (old_run, new_run))
    _match(old, new)
    _match(new, old)
    cuts = filter(None, (_cut("new", new, old), _cut("old", old, new)))
    causes = [*_uncleared(old_run, new_run), *cuts]
    a, b = _first(old), _first(new)
    a, b = _counterpart(a, old, b), _counterpart(b, new, a)
    found = b or a
    if found is None or not old or not new:
        return Layers(step, new, causes)
    # If one script only adds something, the other has no output that differs.
    places = [first.place if first else side[-1].place for first, side in ((a, old), (b, new))]
    is_data = not found.learns and any(operator.learns for operator in new)
    message = say("input" if is_data else "layer", old=places[0].name, new=places[1].name)
    origin = Reason(message, "data" if is_data else "forward", *places)
    return Layers(step, new, causes, b, origin, found.inherited < _CLEAN)
