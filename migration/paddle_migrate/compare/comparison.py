"""The result of comparing two runs."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .layers import Layers
from .messages import Message, say
from .pairing import Pairing
from .reasons import Reason
from .records import Pass, Run, Totals


class Row(NamedTuple):
    number: int
    old: Totals | None
    new: Totals | None
    # The distances between the two updates and the two gradients, over the size of the larger.
    gap: float | None = None
    gradient_gap: float | None = None
    differs: bool = False


@dataclass
class Comparison:
    old: Run
    new: Run
    pairing: Pairing
    rtol: float
    rows: list[Row] = field(default_factory=list)
    # agree; part, which means that they differ; or meaningless.
    verdict: str = "agree"
    # Where they first differ, or the comparison stops meaning anything.
    step: int | None = None
    # The differences in the numbers of that step, and what makes them meaningless.
    numbers: list[Reason] = field(default_factory=list)
    doubts: list[Reason] = field(default_factory=list)
    # The differences in how the scripts start, are set up and evaluate.
    others: list[Reason] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)
    # Whether a control run could show the difference in the numbers to be rounding.
    may_be_rounding: bool = False
    evaluations: tuple[Pass, Pass] | None = None
    layers: Layers | None = None

    @property
    def origin(self) -> Reason | None:
        """The first layer whose output differs, if that is where the runs begin to differ."""
        origin = self.layers and self.layers.origin
        if origin and self.numbers:
            # --html traces the layers even when the forward pass is within the tolerance.
            return None if self.numbers[0].stage in ("clip", "optimizer", "length") else origin
        return origin._replace(stage="evaluation") if origin and self.evaluations else None

    @property
    def reasons(self) -> list[Reason]:
        causes = self.layers.causes if self.layers and self.numbers and not self.origin else []
        located = [self.origin] if self.origin else causes
        return [*(self.doubts or self.numbers), *located, *self.others]

    @property
    def where(self) -> Reason | None:
        """The reason that comes closest to the cause."""
        placed = [reason for reason in self.reasons if reason.stage]
        ids = {reason.id: reason for reason in reversed(placed)}
        for name in ("between-steps", "mode-statistics", "layer", "input", "uncleared", "cut"):
            if name in ids:
                return ids[name]
        if not self.numbers or self.doubts:
            return next(iter(placed), None)
        stage = self.numbers[0].stage
        is_rate = any(r.message.fields.get("setting") == say("setting-rate") for r in self.others)
        stages = ("schedule", stage) if stage == "optimizer" and is_rate else (stage,)
        causes = (r for wanted in stages for r in self.others if r.stage == wanted != "forward")
        return next(causes, self.numbers[0])
