"""Which weight of the new script is which of the old, when their automatic names differ.

Only weights of one shape can be partners. Among those, the strongest evidence that fits wins.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from .records import Run, Weight

# fc_0.w_0, linear_3.b_0, Net_0/FC_0.w_0, and the names of copies and of bare tensors.
_AUTOMATIC = re.compile(r".*(_\d+\.[wb]_\d+|_deepcopy_\d+)|_?(param|generated|eager|tmp)\w*_\d+")

_Keys = Callable[[Sequence[Weight]], list[Hashable]]


@dataclass
class Pairing:
    # From the new index to the old.
    pairs: dict[int, int] = field(default_factory=dict)
    # The new weights that are their partners' transposes.
    transposed: set[int] = field(default_factory=set)
    by_order: int = 0
    old_left: list[Weight] = field(default_factory=list)
    new_left: list[Weight] = field(default_factory=list)

    def weights(self, old: Run, new: Run) -> list[tuple[Weight, Weight]]:
        return [(old.weights[o], new.weights[n]) for n, o in self.pairs.items()]


def with_itself(run: Run) -> Pairing:
    """For another run of the same script."""
    return Pairing({index: index for index in run.weights})


def _chosen_names(weights: Sequence[Weight]) -> list[Hashable]:
    return [None if _AUTOMATIC.fullmatch(weight.name) else weight.name for weight in weights]


def _paths(weights: Sequence[Weight]) -> list[Hashable]:
    """Without the model's class, if that tells none of them apart: a port may rename it."""
    paths = [weight.path for weight in weights]
    inner = [path and path.partition(".")[2] for path in paths]
    return [*(inner if len(set(inner)) == len(set(paths)) else paths)]


def _places(weights: Sequence[Weight]) -> list[Hashable]:
    """The layer, and the order within it: Paddle's own layers renamed ``_w`` to ``weight``."""
    layers = [path and f".{path}".rpartition(".")[0] for path in _paths(weights)]
    return [layer and (layer, layers[:at].count(layer)) for at, layer in enumerate(layers)]


def _names(weights: Sequence[Weight]) -> list[Hashable]:
    """Automatic names count the layers of one type, which survives a move of other types."""
    renamed = (re.sub(r"^batch_norm\d_?d", "batch_norm", weight.name) for weight in weights)
    return [re.sub(r"^fc_", "linear_", name) for name in renamed]


def _by(keys: _Keys, old: Sequence[Weight], new: Sequence[Weight]) -> list[tuple[Weight, Weight]]:
    def unique(weights: Sequence[Weight]) -> dict[Hashable, Weight]:
        found = keys(weights)
        pairs = zip(found, weights, strict=True)
        return {key: weight for key, weight in pairs if key and found.count(key) == 1}

    olds = unique(old)
    return [(olds[key], weight) for key, weight in unique(new).items() if key in olds]


def _shape(weight: Weight) -> tuple[int, ...]:
    return tuple(size for size in weight.shape if size != 1)


def _by_shape(weights: Iterable[Weight]) -> dict[tuple[int, ...], list[Weight]]:
    groups = defaultdict(list)
    for weight in sorted(weights, key=lambda weight: weight.rank):
        groups[_shape(weight)].append(weight)
    return groups


def _active(run: Run) -> set[int]:
    return {
        index
        for step in run.steps
        for index in (*step.updates, *(i for i, value in step.statistics.items() if value.moved))
    }


def _in_order(weights: list[Weight], by_use: bool) -> list[Weight]:
    """Running statistics come last, since torch and Paddle list a layer's tensors differently."""
    by_use = by_use and all(weight.used is not None for weight in weights)
    return sorted(weights, key=lambda w: (w.is_statistic, w.used or 0 if by_use else w.rank))


def pair(old_run: Run, new_run: Run, by_use: bool = False) -> Pairing:
    """Where only their order tells weights apart, it is that of creation, or of first use."""
    pairing = Pairing()
    active = functools.cache(lambda: (_active(old_run), _active(new_run)))

    def match(old: list[Weight], new: list[Weight]) -> None:
        """Takes the pairs out of both lists."""

        def take(found: Iterable[tuple[Weight, Weight]]) -> None:
            for old_weight, new_weight in list(found):
                pairing.pairs[new_weight.index] = old_weight.index
                if _shape(old_weight) != _shape(new_weight):
                    pairing.transposed.add(new_weight.index)
                old.remove(old_weight)
                new.remove(new_weight)

        take(_by(_chosen_names, old, new))
        for keys in (_paths, _places) if by_use else (_paths, _places, _names):
            # All or nothing: one layer more in a Sequential gives a path to another weight.
            if len(found := _by(keys, old, new)) == min(len(old), len(new)) and (
                keys is not _names or len(old) == len(new)
            ):
                take(found)
        olds, news = old, new
        if len(old) != len(new):
            # One script may build a layer that it never uses.
            olds = [weight for weight in old if weight.index in active()[0]]
            news = [weight for weight in new if weight.index in active()[1]]
        if len(olds) == len(news):
            pairing.by_order += len(news) if len(news) > 1 else 0
            take(zip(_in_order(olds, by_use), _in_order(news, by_use), strict=True))

    olds, news = (_by_shape(run.weights.values()) for run in (old_run, new_run))
    for shape in {**olds, **news}:
        match(olds.get(shape, []), news.get(shape, []))
    # A layer of the user's own may hold its matrix the other way round in the other framework.
    for shape in olds if old_run.framework != new_run.framework else ():
        if len(shape) == 2:
            match(olds[shape], news.get(shape[::-1], []))
    pairing.old_left = [weight for group in olds.values() for weight in group]
    pairing.new_left = [weight for group in news.values() for weight in group]
    return pairing
