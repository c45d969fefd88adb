"""Which weight of the new script is which of the old, when their automatic names differ.

Only weights of one shape can be partners. Among those, the strongest evidence that fits wins.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from .runs import Run, Weight

# fc_0.w_0, linear_3.b_0, Net_0/FC_0.w_0, and the names of copies and of bare tensors.
_AUTOMATIC = re.compile(r".*(_\d+\.[wb]_\d+|_deepcopy_\d+)|_?(param|generated|eager|tmp)\w*_\d+")

_Keys = Callable[[Sequence[Weight]], list[Hashable]]


@dataclass
class Pairing:
    # From the new index to the old.
    pairs: dict[int, int] = field(default_factory=dict)
    by_order: int = 0
    old_left: list[Weight] = field(default_factory=list)
    new_left: list[Weight] = field(default_factory=list)


def _chosen_names(weights: Sequence[Weight]) -> list[Hashable]:
    return [None if _AUTOMATIC.fullmatch(weight.name) else weight.name for weight in weights]


def _paths(weights: Sequence[Weight]) -> list[Hashable]:
    return [weight.path for weight in weights]


def _places(weights: Sequence[Weight]) -> list[Hashable]:
    """The layer, and the order within it: Paddle's own layers renamed ``_w`` to ``weight``."""
    layers = [weight.path and weight.path.rpartition(".")[0] for weight in weights]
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


def _by_shape(weights: Iterable[Weight]) -> dict[tuple[int, ...], list[Weight]]:
    groups = defaultdict(list)
    for weight in sorted(weights, key=lambda weight: weight.rank):
        groups[tuple(size for size in weight.shape if size != 1)].append(weight)
    return groups


def _moved(run: Run) -> set[int]:
    return {
        index
        for step in run.steps
        for index in (*step.updates, *(i for i, value in step.statistics.items() if value.moved))
    }


def pair(old_run: Run, new_run: Run) -> Pairing:
    pairing = Pairing()
    old_groups, new_groups = (_by_shape(run.weights.values()) for run in (old_run, new_run))

    def take(found: Iterable[tuple[Weight, Weight]], old: list[Weight], new: list[Weight]) -> None:
        for old_weight, new_weight in list(found):
            pairing.pairs[new_weight.index] = old_weight.index
            old.remove(old_weight)
            new.remove(new_weight)

    for shape in {**old_groups, **new_groups}:
        old, new = old_groups.get(shape, []), new_groups.get(shape, [])
        take(_by(_chosen_names, old, new), old, new)
        for keys in (_paths, _places, _names):
            # All or nothing: one layer more in a Sequential gives a path to another weight.
            if len(found := _by(keys, old, new)) == min(len(old), len(new)) and (
                keys is not _names or len(old) == len(new)
            ):
                take(found, old, new)
        olds, news = old, new
        if len(old) != len(new):
            # One script may build a layer that it never uses.
            old_moved, new_moved = _moved(old_run), _moved(new_run)
            olds = [weight for weight in old if weight.index in old_moved]
            news = [weight for weight in new if weight.index in new_moved]
        if len(olds) == len(news):
            pairing.by_order += len(news) if len(news) > 1 else 0
            take(zip(olds, news, strict=True), old, new)
        pairing.old_left += old
        pairing.new_left += new
    return pairing
