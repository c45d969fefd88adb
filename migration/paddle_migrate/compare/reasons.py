"""One way in which the runs differ, with its stage and its place in each script."""

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from .messages import Message, say
from .records import Lines, Sketch, Weight

_NAMES_SHOWN = 5


class Place(NamedTuple):
    at: Lines = ()
    # An operator or a weight, and the layer that it is in.
    name: str | None = None
    layer: str | None = None
    # The line that made the layer, if it is called from another.
    made: Lines = ()


class Reason(NamedTuple):
    message: Message
    # start, data, forward, backward, clip, optimizer, schedule, statistics, evaluation or length.
    stage: str | None = None
    old: Place = Place()
    new: Place = Place()

    @property
    def id(self) -> str:
        return self.message.id


def at_weights(message: Message, stage: str, old: Weight | None, new: Weight | None) -> Reason:
    places = (Place(weight.made, weight.label) if weight else Place() for weight in (old, new))
    return Reason(message, stage, *places)


def listed(weights: Sequence[Weight]) -> str:
    names = [f"{weight.label} {list(weight.shape)}" for weight in weights[:_NAMES_SHOWN]]
    return ", ".join(names + ["…"] * (len(weights) > _NAMES_SHOWN))


def which_weights(weights: Sequence[Weight], total: int) -> Message:
    is_all = len(weights) == total > 1
    return say("all-weights") if is_all else say("some-weights", names=listed(weights))


def distance(old: Sketch, new: Sketch) -> float:
    if len(old) == len(new):
        return math.dist(old, new)
    return math.hypot(*(a - b for a, b in zip_longest(old, new, fillvalue=0.0)))


def are_near(old: Sketch, new: Sketch, rtol: float) -> bool:
    """Of two arrays, each given as its size and then its sketch."""
    size = max(math.hypot(*old[1:]), math.hypot(*new[1:]))
    return old[0] == new[0] and not distance(old, new) > rtol * size
