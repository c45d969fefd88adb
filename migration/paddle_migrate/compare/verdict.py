"""Where two runs part, and whether that says anything about the migration."""

import math
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from .messages import Message, say
from .pairing import Pairing
from .runs import Run, Step, Update, Weight

# A loss that is a difference of two terms can be near zero, with all their rounding in it.
_LOSS_FLOOR = 1e-6
# State that a script feeds back in carries the rounding of the steps before.
_SAME_DATA = 1e-2
_NAMES_SHOWN = 5
_CREEP = 20
# A gradient under this share of the whole is what is left of terms that cancel.
_NOISE = 1e-5
_STILL = Update(0.0, (), 0.0)


class Row(NamedTuple):
    number: int
    old: Step | None
    new: Step | None
    # The distance between the two updates, over the size of the larger.
    gap: float | None
    differences: list[Message]


@dataclass(frozen=True)
class Comparison:
    old: Run
    new: Run
    pairing: Pairing
    rtol: float
    rows: list[Row]
    # agree, part or meaningless.
    verdict: str
    # Where they part, or the comparison stops meaning anything.
    step: int | None
    reasons: list[Message]
    notes: list[Message]


def _close(old: float, new: float, rtol: float, floor: float = 0.0) -> bool:
    both_nan = math.isnan(old) and math.isnan(new)
    return both_nan or math.isclose(old, new, rel_tol=rtol, abs_tol=floor)


def _distance(old: Sequence[float], new: Sequence[float]) -> float:
    return math.hypot(*(a - b for a, b in zip_longest(old, new, fillvalue=0.0)))


def _finite(step: Step) -> bool:
    return math.isfinite(step.update) and math.isfinite(step.loss or 0.0)


def _listed(weights: Sequence[Weight]) -> str:
    names = [f"{weight.label} {list(weight.shape)}" for weight in weights[:_NAMES_SHOWN]]
    return ", ".join(names + ["…"] * (len(weights) > _NAMES_SHOWN))


def _same_data(old: Step, new: Step) -> bool:
    """One script may feed more than the other, so it takes a stranger of one size on each side."""

    def strangers(ours: Step, theirs: Step) -> set[float]:
        return {
            size
            for size, *sketch in ours.inputs
            if not any(
                size == other_size
                and not _distance(sketch, other) > _SAME_DATA * math.hypot(*sketch)
                for other_size, *other in theirs.inputs
            )
        }

    return not strangers(old, new) & strangers(new, old)


def _same_backward(old: Step, new: Step, rtol: float) -> bool:
    if old.raw is None or new.raw is None or not math.isfinite(old.raw + new.raw):
        return False
    norms = [
        sorted((raw or 0.0 for _, raw, _ in step.gradients), reverse=True) for step in (old, new)
    ]
    return _distance(*norms) <= rtol * max(old.raw, new.raw)


class _Judge:
    def __init__(self, old: Run, new: Run, pairing: Pairing, rtol: float) -> None:
        self.old, self.new, self.pairing, self.rtol = old, new, pairing, rtol
        self.sides = (("old", old), ("new", new))
        self.left_over = (("old", pairing.old_left), ("new", pairing.new_left))

    def updates(
        self, old: Step, new: Step, without: Container[int] = ()
    ) -> tuple[float, Message | None]:
        """The updates are compared as vectors: two of one size may point different ways."""
        pairs = [
            (self.old.weights[o], old.updates.get(o, _STILL), new.updates.get(n, _STILL))
            for n, o in self.pairing.pairs.items()
            if o not in without
        ]
        gaps = [
            (max(_distance(a.sketch, b.sketch), abs(a.norm - b.norm)), weight.label)
            for weight, a, b in pairs
        ]
        # Of weights without a partner, only the sizes can be compared.
        old_rest, new_rest = (
            math.hypot(*(step.updates.get(weight.index, _STILL).norm for weight in left))
            for step, (_, left) in zip((old, new), self.left_over, strict=True)
        )
        if left := self.pairing.old_left + self.pairing.new_left:
            gaps.append((abs(old_rest - new_rest), left[0].label))
        size, distance = max(old.update, new.update), math.hypot(*(gap for gap, _ in gaps))
        if not math.isfinite(old.update + new.update):
            return math.nan, None
        rounding = math.hypot(*(max(a.rounding, b.rounding) for _, a, b in pairs))
        gap = distance / size if size else 0.0
        if distance <= self.rtol * size + rounding:
            return gap, None
        return gap, say("update", gap=gap, name=max(gaps)[1])

    def statistics(self, old: Step, new: Step) -> Iterator[Message]:
        gaps = []
        for n, o in self.pairing.pairs.items():
            a, b = old.statistics.get(o), new.statistics.get(n)
            if a and b and (a.moved or b.moved):
                size = max(math.hypot(*a.sketch), math.hypot(*b.sketch))
                # The mean of centred inputs is all rounding.
                if (distance := _distance(a.sketch, b.sketch)) > self.rtol * size + _LOSS_FLOOR:
                    gaps.append((distance / size, self.old.weights[o].label))
        if gaps:
            yield say("statistics", gap=max(gaps)[0], name=max(gaps)[1])

    def gradients(self, old: Step, new: Step, update_differs: bool) -> Iterator[Message]:
        """Under Adam, a lost clip can leave the first updates as they were, but not these."""
        if old.raw is None or new.raw is None or old.applied is None or new.applied is None:
            return
        if not _same_backward(old, new, self.rtol):
            return
        if _close(old.applied, new.applied, self.rtol):
            applied = [sorted(g.applied for g in step.gradients)[::-1] for step in (old, new)]
            if update_differs and _distance(*applied) <= self.rtol * old.applied:
                yield say("optimizer")
        elif old.bit or new.bit:
            yield say("clip", raw=old.raw, old=old.applied, new=new.applied)

    def row(self, number: int, old: Step | None, new: Step | None) -> Row:
        if old is None or new is None:
            side, run = self.sides[new is None]
            return Row(number, old, new, None, [say("length", side=side, steps=len(run.steps))])
        found = []
        if (
            old.loss is not None
            and new.loss is not None
            and not _close(old.loss, new.loss, self.rtol, _LOSS_FLOOR)
        ):
            found.append(say("loss", old=old.loss, new=new.loss))
        gap, update = self.updates(old, new)
        if math.isfinite(old.update) != math.isfinite(new.update):
            update = say("blows-up", side="new" if math.isfinite(old.update) else "old")
        # A different loss explains everything after it.
        hints = [] if found else [*self.gradients(old, new, update is not None)]
        hints += [] if found else self.statistics(old, new)
        return Row(number, old, new, gap, [*found, *filter(None, [update]), *hints])

    def noise(self, old: Step, new: Step, differences: list[Message]) -> list[Weight]:
        """The weights whose gradient is only rounding, if the whole difference is in them."""

        def noisy(step: Step) -> set[int | None]:
            limit = _NOISE * (step.raw or 0.0)
            return {weight for weight, raw, _ in step.gradients if raw and raw < limit}

        if {found.id for found in differences} - {"optimizer"} != {"update"}:
            return []
        olds, news = noisy(old), noisy(new)
        both = [o for n, o in self.pairing.pairs.items() if o in olds and n in news]
        return [self.old.weights[o] for o in both] if not self.updates(old, new, both)[1] else []

    def doubts(self, row: Row) -> Iterator[Message]:
        """What would make the runs differ at this step even if the migration were right."""
        if row.old is None or row.new is None:
            return
        if noisy := self.noise(row.old, row.new, row.differences):
            yield say("noise", names=_listed(noisy))
        # Equal losses alone would not do: an untrained model has much the same loss on anything.
        same_loss = all(found.id != "loss" for found in row.differences)
        if same_loss and _same_backward(row.old, row.new, self.rtol):
            return
        for side, run in self.sides:
            if run.noticed("dropout", row.number):
                yield say("dropout", side=side)
            # Draws that began in a step that agreed did no harm. They were starting weights, say.
            harmless = run.noticed("random", row.number - 1)
            if names := [n for n in run.noticed("random", row.number) if n not in harmless]:
                yield say("random", side=side, names=", ".join(names))
        if not _same_data(row.old, row.new):
            yield say("data", step=row.number)
        for side, left in self.left_over:
            if left:
                yield say("unmatched", side=side, names=_listed(left))
        if overwritten := [weight for weight in self.new.weights.values() if weight.overwritten]:
            yield say("overwritten", names=_listed(overwritten))

    def suspects(self, row: Row) -> Iterator[Message]:
        """Known causes of a small gap that starts in the updates."""

        def fluid_adams(run: Run) -> set[bool]:
            return {".fluid." in name for name in run.noticed("optimizer") if "Adam" in name}

        found = {difference.id for difference in row.differences}
        if row.gap is None or "update" not in found or "clip" in found:
            return
        at = row.number - 2
        earlier = self.updates(self.old.steps[at], self.new.steps[at])[0] if at >= 0 else 0.0
        # A fault makes the gap jump.
        crept = row.gap < _CREEP * earlier
        if fluid_adams(self.old) == {True} and fluid_adams(self.new) == {False}:
            if crept or "optimizer" in found:
                yield say("adam")
        elif crept:
            yield say("drift")

    def outcome(self, rows: Iterable[Row]) -> tuple[str, int | None, list[Message]]:
        for row in rows:
            if row.differences:
                if doubts := list(self.doubts(row)):
                    return "meaningless", row.number, doubts
                return "part", row.number, [*row.differences, *self.suspects(row)]
            if row.old and not _finite(row.old):
                return "meaningless", row.number, [say("not-finite", step=row.number)]
        if not any(step.updates for _, run in self.sides for step in run.steps):
            return "meaningless", 1, [say("no-update")]
        return "agree", None, []

    def notes(self, verdict: str, reasons: list[Message], asked: int) -> Iterator[Message]:
        said = {reason.id for reason in reasons}
        if len(self.old.steps) == len(self.new.steps) < asked:
            yield say("short", steps=len(self.old.steps), asked=asked)
        for side, run in self.sides:
            if any(step.loss is None for step in run.steps):
                yield say("no-loss", side=side)
        for side, left in self.left_over:
            if left and "unmatched" not in said:
                yield say("left-over", side=side, names=_listed(left))
        if verdict == "part" and "loss" in said and self.pairing.by_order:
            yield say("by-order", count=self.pairing.by_order)
        shuffles = {name for _, run in self.sides for name in run.noticed("shuffle")}
        if shuffles and "data" not in said:
            yield say("shuffle", names=", ".join(sorted(shuffles)))
        if verdict == "agree":
            if any(run.noticed(kind) for _, run in self.sides for kind in ("dropout", "random")):
                yield say("same-draws")
            if not self.old.bites and not self.new.bites:
                absent = {self.old.clip, self.new.clip} <= {"dead", "none"}
                yield say("no-clip" if absent else "never-bit")


def judge(old: Run, new: Run, pairing: Pairing, rtol: float, asked: int) -> Comparison:
    court = _Judge(old, new, pairing, rtol)
    steps = enumerate(zip_longest(old.steps, new.steps), 1)
    rows = [court.row(number, *both) for number, both in steps]
    verdict, step, reasons = court.outcome(rows)
    notes = list(court.notes(verdict, reasons, asked))
    return Comparison(old, new, pairing, rtol, rows, verdict, step, reasons, notes)
