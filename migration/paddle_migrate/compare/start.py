"""Whether the scripts would start alike on their own: initializers, checkpoints and seeds."""

import math
from collections.abc import Iterator

from .messages import say
from .pairing import Pairing
from .reasons import Place, Reason, at_weights, distance, listed
from .records import Run, Start, Weight

_SAME = 1e-5
# Standard errors. Two draws from one distribution are further apart once in thirty million times.
_SIGMAS = 5.5
# Under this many numbers, the standard deviation of a sample says too little.
_FEW = 12


def _are_equal(old: Start, new: Start) -> bool:
    apart = max(distance(old.sketch, new.sketch), abs(old.norm - new.norm))
    return not apart > _SAME * max(old.norm, new.norm)


def _is_constant(start: Start) -> bool:
    return start.std <= _SAME * abs(start.mean) and (start.count > 1 or start.mean in (0, 1))


def _could_be_alike(old: Start, new: Start) -> bool:
    """Whether two different arrays may be draws from one distribution."""
    if _is_constant(old) or _is_constant(new):
        return False
    if old.count < _FEW:
        return True
    error = 1 / math.sqrt(old.count - 1)
    # The mean of a few numbers strays further than a normal law says.
    stray = 1 + 12 * error**2
    # A uniform and a normal law of one standard deviation differ in their mean distance.
    return (
        abs(old.mean - new.mean) <= _SIGMAS * stray * math.hypot(old.std, new.std) * error
        and abs(math.log(old.std / new.std)) <= _SIGMAS * stray * error
        and abs(old.spread / old.std - new.spread / new.std) <= _SIGMAS * 0.3 * error
    )


def _kind(old: Weight, new: Weight) -> str | None:
    a, b = old.start, new.start
    if a is None or b is None or _are_equal(a, b):
        return None
    is_rearranged = all(
        math.isclose(x, y, rel_tol=_SAME, abs_tol=_SAME * a.std)
        for x, y in ((a.norm, b.norm), (a.mean, b.mean), (a.spread, b.spread))
    )
    if is_rearranged and (a.loaded or b.loaded or old.shape == old.shape[::-1]):
        return "rearranged"
    if a.loaded or b.loaded:
        return "other-checkpoint" if a.loaded and b.loaded else "not-loaded"
    return None if _could_be_alike(a, b) else "initializer"


def _weights(kind: str, pairs: list[tuple[Weight, Weight]]) -> Reason:
    old, new = pairs[0]
    a, b = old.start, new.start
    assert a is not None
    assert b is not None
    message = say(
        kind,
        count=len(pairs),
        names=listed([weight for weight, _ in pairs]),
        name=old.label,
        side="old" if a.loaded else "new",
        **{"old_mean": a.mean, "old_std": a.std, "new_mean": b.mean, "new_std": b.std},
    )
    found = at_weights(message, "start", old, new)
    if kind == "initializer":
        return found
    return found._replace(old=Place(a.loaded or old.made), new=Place(b.loaded or new.made))


def _lost_seed(old: Run, new: Run, name: str) -> Iterator[Reason]:
    if name in old.noticed("seed") and name not in new.noticed("seed"):
        generator = {"paddle": "Paddle", "torch": "PyTorch"}[new.framework]
        message = say("seed", generator=generator if name == "framework" else name)
        yield Reason(message, "start", Place(old.line_of("seed", name)))


def lost_seeds_of_data(old: Run, new: Run) -> list[Reason]:
    return [found for name in ("numpy.random", "random") for found in _lost_seed(old, new, name)]


def of_weights(old: Run, new: Run, pairing: Pairing) -> Iterator[Reason]:
    kinds: dict[str, list[tuple[Weight, Weight]]] = {}
    for pair in sorted(pairing.weights(old, new), key=lambda pair: pair[0].rank):
        if kind := _kind(*pair):
            kinds.setdefault(kind, []).append(pair)
    for kind, found in kinds.items():
        yield _weights(kind, found)


def differences(old: Run, new: Run, pairing: Pairing) -> Iterator[Reason]:
    yield from of_weights(old, new, pairing)
    pairs = pairing.weights(old, new)
    are_drawn = any(a.start and b.start and not _are_equal(a.start, b.start) for a, b in pairs)
    drawn = {name for kind in ("dropout off", "drawn", "random") for name in new.noticed(kind)}
    if are_drawn or drawn - {"numpy.random"} or "RandomSampler" in new.noticed("shuffle"):
        yield from _lost_seed(old, new, "framework")
    if are_drawn and "numpy.random" in drawn:
        yield from _lost_seed(old, new, "numpy.random")
