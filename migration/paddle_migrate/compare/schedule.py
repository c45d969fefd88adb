"""Whether the learning rates would stay alike after the steps that were compared."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from .messages import say
from .reasons import Place, Reason
from .records import Pace, Run, Schedule

# fluid works its rates out in float32, so that a cosine near its end is mostly rounding.
_FLOOR = 2e-6
_MOST_PLATEAUS = 20

_Curve = Sequence[tuple[int, float]]


class _Side(NamedTuple):
    name: str
    schedule: Schedule
    paces: list[Pace]

    @property
    def advances(self) -> int:
        """During the steps that were compared."""
        first, last = self.paces[0], self.paces[-1]
        if first.is_automatic:
            return len(self.paces) - 1
        return (last.position or 0) - (first.position or 0)

    @property
    def is_advanced(self) -> bool | None:
        if self.advances or self.paces[0].is_automatic:
            return True
        return None if self.schedule.advanced is None else bool(self.schedule.advanced)

    @property
    def is_known(self) -> bool:
        """False if the script sets the rate itself, or the schedule could not be read."""
        rates = self.schedule.rates
        if rates is None:
            return not self.schedule.is_set_by_hand and len({p.rate for p in self.paces}) == 1
        curve, start = (
            {} if self.schedule.needs_metric else dict(rates),
            self.paces[0].position or 0,
        )
        for count, pace in enumerate(self.paces):
            ahead = count if pace.is_automatic else (pace.position or 0) - start
            if pace.rate is not None and not math.isclose(
                curve.get(ahead, pace.rate), pace.rate, rel_tol=1e-4
            ):
                return False
        return len(rates) > 1

    @property
    def change(self) -> tuple[int, float, float] | None:
        """The first change that the schedule has in store."""
        rates = self.schedule.rates or [(0, 0.0)]
        later = (
            (n, rates[0][1], r) for n, r in rates if not math.isclose(r, rates[0][1], rel_tol=1e-3)
        )
        return next(later, None)

    @property
    def place(self) -> Place:
        return Place(self.schedule.at)


def _first_difference(old: _Curve, new: _Curve, rtol: float) -> tuple[int, float, float] | None:
    """Up to a factor, which the updates show. It ends where training would: at the lowest rate."""
    points = [(ahead, a, b) for (ahead, a), (_, b) in zip(old, new, strict=False)]
    factor = next((a / b for _, a, b in points if a > 0 and b > 0), 1.0)
    peak, before = 0.0, math.inf
    for ahead, a, b in points:
        has_fallen = before < 0.02 * peak
        if has_fallen and (a > before or min(a, b) <= 0):
            break
        peak, before = max(peak, a), a
        if not math.isclose(a, b * factor, rel_tol=rtol, abs_tol=_FLOOR * peak):
            return ahead, a, b
    return None


def _plateaus(curve: _Curve) -> list[str]:
    return [rate for rate, _ in groupby(f"{rate:.4g}" for _, rate in curve)]


def _judge(old: _Side, new: _Side, rtol: float) -> Iterator[tuple[bool, Reason]]:
    def found(counts: bool, name: str, **fields: object) -> tuple[bool, Reason]:
        return counts, Reason(say(name, **fields), "schedule", old.place, new.place)

    if unknown := [side for side in (old, new) if not side.is_known]:
        if any(side.schedule.rates is not None for side in (old, new)):
            yield found(False, "schedule-unknown", side=unknown[0].name)
        return
    moving = [side for side in (old, new) if side.change and side.is_advanced is not False]
    if len(moving) == 1:
        mover, still = (old, new) if moving[0] is old else (new, old)
        ahead, first, later = mover.change or (0, 0, 0)
        name = "schedule-stuck" if still.change else "schedule-missing"
        fields = {"ahead": ahead, "first": first, "later": later, "side": still.name}
        yield found(bool(mover.is_advanced), name, **fields)
    if len(moving) < 2:
        return
    curves = old.schedule.rates or (), new.schedule.rates or ()
    differing = _first_difference(*curves, rtol)
    paces = {"old": old.advances, "new": new.advances, "steps": len(old.paces)}
    if old.advances == new.advances:
        if differing:
            ahead, a, b = differing
            yield found(True, "schedule-rates", ahead=ahead, old=a, new=b)
        if not old.advances and (unsure := [s for s in (old, new) if s.is_advanced is None]):
            yield found(False, "schedule-unsure", side=unsure[0].name)
    elif not differing:
        yield found(True, "schedule-pace", **paces)
    else:
        # One counts steps and the other epochs, and the length of an epoch is not known.
        olds, news = map(_plateaus, curves)
        has_same_rates = olds == news and len(olds) <= _MOST_PLATEAUS
        yield found(not has_same_rates, "schedule-units", **paces)


def compare(old: Run, new: Run, rtol: float) -> Iterator[tuple[bool, Reason]]:
    """With each, whether it counts against the new script or is only a note."""
    paces: dict[tuple[int, int], list[tuple[Pace, Pace]]] = {}
    for a, b in zip(old.totals, new.totals, strict=False):
        if a.pace and b.pace:
            paces.setdefault((a.pace.schedule, b.pace.schedule), []).append((a.pace, b.pace))
    for (o, n), both in paces.items():
        olds, news = [a for a, _ in both], [b for _, b in both]
        yield from _judge(
            _Side("old", old.schedules[o], olds), _Side("new", new.schedules[n], news), rtol
        )
