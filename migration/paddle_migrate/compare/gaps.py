"""How far the numbers of one step are apart, and how much of that is rounding."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .messages import say
from .pairing import Pairing, with_itself
from .reasons import Place, Reason, at_weights, distance
from .records import Gradient, Run, Step, Update

# A loss that is a difference of two terms can be near zero, with all their rounding in it.
_FLOOR = 1e-6
# A gradient under this share of the whole is what is left of terms that cancel.
_CANCELLED = 1e-5
# A gap is rounding if it is within this many times that of a control run.
_MARGIN = 3
# One weight alone may be this many times further off than all of them together.
_ALONE = 10
# Rounding that moves the gradients or the loss further than this leaves nothing to compare.
UNSTABLE = {"gradient": 0.3, "loss": 0.03}
_STILL = Update(0.0, (), 0.0)


class Gap(NamedTuple):
    """Of one weight. ``slack`` is what storing the two results as floats can add."""

    distance: float
    size: float
    slack: float = 0.0


Gaps = Mapping[int, Gap]


def relative(gaps: Gaps) -> float:
    size = math.hypot(*(gap.size for gap in gaps.values()))
    return math.hypot(*(gap.distance for gap in gaps.values())) / size if size else 0.0


def _changes(
    old: Mapping[int, Update], new: Mapping[int, Update], pairs: Mapping[int, int]
) -> Gaps:
    """Compared as vectors: two of one size may point different ways."""
    return {
        o: Gap(
            max(distance(a.sketch, b.sketch), abs(a.norm - b.norm)),
            max(a.norm, b.norm),
            max(a.rounding, b.rounding),
        )
        for n, o in pairs.items()
        if o in old or n in new
        for a, b in [(old.get(o, _STILL), new.get(n, _STILL))]
    }


def _gradient(old: Gradient, new: Gradient, whole: float) -> Gap:
    a, b = old.raw or 0.0, new.raw or 0.0
    apart = distance(old.sketch, new.sketch) if old.sketch and new.sketch else 0.0
    return Gap(max(apart, abs(a - b)), max(a, b), _CANCELLED * whole)


def _norms(old: float, new: float) -> Gap:
    return Gap(abs(old - new), max(old, new))


class Distances:
    """Between one step of the old run and that of another, by the old run's weights."""

    def __init__(self, old: Step, new: Step, pairs: Mapping[int, int]) -> None:
        self.both = {
            o: (old.gradients[o], new.gradients[n])
            for n, o in pairs.items()
            if o in old.gradients and n in new.gradients
        }
        measured = {o: ab for o, ab in self.both.items() if None not in (ab[0].raw, ab[1].raw)}
        whole = math.hypot(*(a.raw or 0.0 for a, _ in measured.values()))
        self.loss = 0.0 if old.loss is None or new.loss is None else abs(old.loss - new.loss)
        self.gradient: Gaps = {o: _gradient(a, b, whole) for o, (a, b) in measured.items()}
        # Adam scales such a gradient up to a full step in a direction that rounding chose.
        self.cancelled = {
            o
            for o, (a, b) in measured.items()
            if not b.is_copied and a.raw and b.raw and max(a.raw, b.raw) < _CANCELLED * whole
        }
        kept = {o: pair for o, pair in measured.items() if o not in self.cancelled}
        plain = {o: _norms(a.applied, b.applied) for o, (a, b) in kept.items()}
        decayed = {o: _norms(a.decayed, b.decayed) for o, (a, b) in kept.items()}
        # One script adds L2 decay to its gradients itself, where the other's optimizer does.
        self.is_decayed_by_hand = relative(decayed) < relative(plain) / _ALONE
        self.clip: Gaps = decayed if self.is_decayed_by_hand else plain
        self.update = _changes(old.updates, new.updates, pairs)
        self.outside = _changes(old.outside, new.outside, pairs)
        self.statistics: Gaps = {
            # The mean of centred inputs is all rounding.
            o: Gap(distance(a.sketch, b.sketch), max(a.norm, b.norm), _FLOOR)
            for n, o in pairs.items()
            if (a := old.statistics.get(o)) and (b := new.statistics.get(n))
            if a.moved or b.moved
        }


class StepJudge:
    """The differences of one step that neither ``rtol`` nor a control run accounts for."""

    def __init__(
        self, runs: tuple[Run, Run], pairing: Pairing, rtol: float, steps: Sequence[Step]
    ) -> None:
        """``steps`` are those of the old run, the new run, and any control runs."""
        self.runs, self.pairing, self.rtol = runs, pairing, rtol
        self.old, self.new, *controls = steps
        self.found = Distances(self.old, self.new, pairing.pairs)
        itself = with_itself(runs[0]).pairs
        self.controls = [Distances(self.old, control, itself) for control in controls]
        self.partners = {o: n for n, o in pairing.pairs.items()}
        # By kind, the gaps that were over rtol and that the control runs account for.
        self.excused: dict[str, float] = {}

    def noise(self, kind: str, index: int) -> float:
        gaps: list[Gaps] = [getattr(control, kind) for control in self.controls]
        return _MARGIN * max((gap[index].distance for gap in gaps if index in gap), default=0.0)

    def beyond(self, kind: str, gaps: Gaps, alone: float = _ALONE) -> list[int]:
        """The weights that differ, the furthest first."""

        def over(excess: Mapping[int, float]) -> list[int]:
            allowed = {o: self.rtol * gap.size + gap.slack for o, gap in gaps.items()}
            size = math.hypot(*(gap.size for gap in gaps.values()))
            slack = max((gap.slack for gap in gaps.values()), default=0.0)
            if kind != "gradient":
                slack = math.hypot(*(gap.slack for gap in gaps.values()))
            if math.hypot(*excess.values()) <= self.rtol * size + slack:
                allowed = {o: alone * self.rtol * gap.size + gap.slack for o, gap in gaps.items()}
            return sorted((o for o in gaps if excess[o] > allowed[o]), key=lambda o: -excess[o])

        if not over({o: gap.distance for o, gap in gaps.items()}):
            return []
        left = over({o: max(0.0, gap.distance - self.noise(kind, o)) for o, gap in gaps.items()})
        if not left:
            self.excused[kind] = relative(gaps)
        return left

    def at(self, name: str, stage: str, index: int, **fields: object) -> Reason:
        old, new = self.runs[0].weights[index], self.runs[1].weights[self.partners[index]]
        return at_weights(say(name, name=old.label, **fields), stage, old, new)

    @property
    def update_gap(self) -> float:
        """The distance between the two updates, over the size of the larger."""
        old, new = self.old.totals.update, self.new.totals.update
        if not math.isfinite(old + new):
            return math.nan
        apart = math.hypot(*(gap.distance for gap in self.found.update.values()), self._unpaired())
        return apart / max(old, new) if old or new else 0.0

    def _unpaired(self) -> float:
        """Of weights without a partner, only the sizes of the updates can be compared."""
        old, new = (
            math.hypot(*(step.updates.get(weight.index, _STILL).norm for weight in left))
            for step, left in ((self.old, self.pairing.old_left), (self.new, self.pairing.new_left))
        )
        return abs(old - new)

    def loss(self) -> Iterator[Reason]:
        old, new = self.old.loss, self.new.loss
        if old is None or new is None or (math.isnan(old) and math.isnan(new)):
            return
        if math.isclose(old, new, rel_tol=self.rtol, abs_tol=_FLOOR):
            return
        if self.found.loss <= _MARGIN * max((control.loss for control in self.controls), default=0):
            self.excused["loss"] = self.found.loss / max(abs(old), abs(new))
        else:
            places = Place(self.old.loss_at), Place(self.new.loss_at)
            yield Reason(say("loss", old=old, new=new), "forward", *places)

    def outside(self) -> Iterator[Reason]:
        sizes = {o: gap.size for o, gap in self.found.update.items()}
        gaps = {
            o: g._replace(size=max(g.size, sizes.get(o, 0))) for o, g in self.found.outside.items()
        }
        for index in self.beyond("outside", gaps)[:1]:
            yield self.at("between-steps", "optimizer", index)

    def gradients(self) -> Iterator[Reason]:
        if differing := self.beyond("gradient", self.found.gradient):
            # The backward pass meets the weights in the reverse order of their use.
            weights = self.runs[0].weights
            first = max(differing, key=lambda o: (weights[o].used or 0, weights[o].rank))
            gap = self.found.gradient[first]
            yield self.at("gradient", "backward", first, gap=gap.distance / gap.size)

    def clip(self) -> Iterator[Reason]:
        """Under Adam, a lost clip can leave the first updates as they were, but not these."""
        old, new = self.old.totals, self.new.totals
        if (old.clipped or new.clipped) and self.beyond("clip", self.found.clip):
            message = say("clip", raw=old.raw or 0.0, old=old.applied, new=new.applied)
            lines = (
                run.line_of("clip made") or s.at
                for run, s in zip(self.runs, (self.old, self.new), strict=True)
            )
            yield Reason(message, "clip", *map(Place, lines))

    def update(self) -> Iterator[Reason]:
        old, new = self.old.totals.update, self.new.totals.update
        places = Place(self._optimizer(self.old)), Place(self._optimizer(self.new))
        if math.isfinite(old) != math.isfinite(new):
            side = "new" if math.isfinite(old) else "old"
            yield Reason(say("blows-up", side=side), "optimizer", *places)
            return
        gaps = {o: gap for o, gap in self.found.update.items() if o not in self.found.cancelled}
        names = [self.runs[0].weights[o].label for o in self.beyond("update", gaps)]
        if self._unpaired() > self.rtol * max(old, new):
            names.append((self.pairing.old_left + self.pairing.new_left)[0].label)
        if names:
            yield Reason(say("update", gap=self.update_gap, name=names[0]), "optimizer", *places)

    @staticmethod
    def _optimizer(step: Step) -> Sequence[str]:
        found = (
            gradient.settings["at"] for gradient in step.gradients.values() if gradient.settings
        )
        return next(found, None) or step.at

    def untrained(self) -> Iterator[Reason]:
        """Weights that only one script trains."""
        weights = self.runs[0].weights
        for o in sorted(self.found.update, key=lambda o: -(weights[o].used or 0)):
            old, new = self.old.gradients.get(o), self.new.gradients.get(self.partners[o])
            if bool(old and old.applied) != bool(new and new.applied) and not (old and new):
                yield self.at("untrained", "backward", o, side="old" if new else "new")
                return

    def statistics(self) -> Iterator[Reason]:
        weights = self.runs[0].weights
        if differing := self.beyond("statistics", self.found.statistics, alone=1):
            first = min(differing, key=lambda o: (weights[o].used or 0, weights[o].rank))
            gap = self.found.statistics[first]
            yield self.at("statistics", "statistics", first, gap=gap.distance / gap.size)

    def differences(self) -> list[Reason]:
        """In the order of a step, so that the first is where the difference begins."""
        outside, loss, update = [*self.outside()], [*self.loss()], [*self.update()]
        # A difference explains everything after it.
        if loss:
            return [*outside, *loss, *update]
        earlier = [*self.gradients()] or [*(self.untrained() if update else ())] or [*self.clip()]
        if update and not earlier and self.found.gradient and update[0].id == "update":
            update.append(update[0]._replace(message=say("optimizer")))
        return [*outside, *earlier, *update, *self.statistics()]
