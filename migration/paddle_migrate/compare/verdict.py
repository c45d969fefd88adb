"""Where two runs first differ, and whether that says anything about the new script."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from . import schedule, start
from .comparison import Comparison, Row
from .doubts import doubts
from .evaluation import PassJudge
from .gaps import UNSTABLE, StepJudge, relative
from .messages import say
from .notes import notes
from .pairing import Pairing
from .reasons import Reason, listed
from .records import Run, Step
from .settings import SettingsJudge

_BEFORE_THE_CLIP = {"loss", "gradient"}


class Judge(NamedTuple):
    rtol: float
    # How many steps were asked for.
    asked: int
    # The checks whose differences are only noted: start, settings, schedule or evaluation.
    ignored: Collection[str] = ()
    # Whether a run with huge gradients has shown that, whatever their settings, they clip alike.
    clips_are_alike: bool = False

    def __call__(
        self, old: Run, new: Run, pairing: Pairing, controls: Sequence[Run] = ()
    ) -> Comparison:
        trial = _Trial(Comparison(old, new, pairing, self.rtol), self)
        steps = zip_longest(old.steps, new.steps, *(control.steps for control in controls))
        for number, (a, b, *rest) in enumerate(steps, 1):
            if a and b:
                trial.step(number, [a, b, *filter(None, rest)])
            elif a or b:
                trial.lone_step(number, a, b)
        return trial.conclude()


class _Other(NamedTuple):
    """A difference that is not in the numbers of a step."""

    check: str
    step: int
    reason: Reason


def _adam(step: StepJudge, ids: set[str]) -> Iterator[Reason]:
    def fluid_adams(run: Run) -> set[bool]:
        return {".fluid." in name for name in run.noticed("optimizer") if "Adam" in name}

    if "optimizer" in ids and [*map(fluid_adams, step.runs)] == [{True}, {False}]:
        yield Reason(say("adam"))


class _Trial:
    def __init__(self, found: Comparison, judge: Judge) -> None:
        self.found, self.judge, self.runs = found, judge, (found.old, found.new)
        self.settings = SettingsJudge(*self.runs, found.pairing)
        self.passes = PassJudge(found.rtol, found.old.mode == found.new.mode)
        self.others = [_Other("start", 1, r) for r in start.differences(*self.runs, found.pairing)]
        # The largest gap that was put down to rounding, and the weights whose gradient is that.
        self.excused = 0.0
        self.cancelled: set[int] = set()

    def lone_step(self, number: int, old: Step | None, new: Step | None) -> None:
        totals = (step.totals if step else None for step in (old, new))
        self.found.rows.append(Row(number, next(totals), next(totals), differs=True))
        if self.found.step is None:
            message = say("length", side="new" if new is None else "old", steps=number - 1)
            self.found.verdict, self.found.step = "part", number
            self.found.numbers = [Reason(message, "length")]

    def step(self, number: int, steps: list[Step]) -> None:
        found, step = self.found, StepJudge(self.runs, self.found.pairing, self.found.rtol, steps)
        differences = step.differences()
        gaps = step.update_gap, relative(step.found.gradient) if step.found.gradient else None
        found.rows.append(Row(number, step.old.totals, step.new.totals, *gaps, bool(differences)))
        if found.step is not None:
            return
        self.settings.see(number, step, differences)
        evaluations = self.passes.see(step.old.passes, step.new.passes)
        # A mode that changes the loss is that of the training pass itself.
        if any(reason.id == "loss" for reason in differences):
            evaluations = (reason._replace(stage="forward") for reason in evaluations)
        self.others += [_Other("evaluation", number, reason) for reason in evaluations]
        self.excused = max([self.excused, *step.excused.values()])
        self.cancelled |= step.found.cancelled
        if differences:
            self._differ(number, step, differences)
        elif not math.isfinite(step.old.totals.update + (step.old.loss or 0.0)):
            found.doubts = [Reason(say("not-finite", step=number))]
        elif gaps_over := [g for k, g in step.excused.items() if g > UNSTABLE.get(k, math.inf)]:
            found.doubts = [Reason(say("unstable", gap=max(gaps_over)))]
        if found.numbers or found.doubts:
            found.verdict, found.step = "meaningless" if found.doubts else "part", number

    def _differ(self, number: int, step: StepJudge, differences: list[Reason]) -> None:
        found, ids = self.found, {reason.id for reason in differences}
        found.numbers = [*differences, *_adam(step, ids)]
        # Chance and data act through the forward pass, so they cannot explain what follows it.
        if ids & _BEFORE_THE_CLIP or not step.found.gradient:
            found.doubts = [*doubts(number, step)]
        is_copied = all(new.is_copied for _, new in step.found.both.values())
        rounded = {*_BEFORE_THE_CLIP, "statistics", *(() if is_copied else ("clip", "update"))}
        found.may_be_rounding = differences[0].id in rounded

    def _other_differences(self) -> list[_Other]:
        found, others = self.found, self.others
        if found.step is None:
            late = self.passes.see_last(found.old.evaluation, found.new.evaluation)
            others += [_Other("evaluation", len(found.rows), reason) for reason in late]
        others += [_Other("settings", *pair) for pair in self.settings.differences()]
        for counts, reason in schedule.compare(*self.runs, found.rtol):
            if counts:
                others.append(_Other("schedule", 1, reason))
            else:
                found.notes.append(reason.message)
        ids = {other.reason.id for other in others}
        # A difference in the numbers, or in the mode, already explains these.
        implied = {"evaluation": bool(found.numbers), "dropout-rates": "mode-dropout" in ids}
        implied["clip-setting"] = self.judge.clips_are_alike
        distinct: dict[str, _Other] = {}
        for other in others:
            if not implied.get(other.reason.id) and other.reason not in found.doubts:
                distinct.setdefault(other.reason.message.text("en"), other)
        return [*distinct.values()]

    def conclude(self) -> Comparison:
        found, counted = self.found, []
        for other in self._other_differences():
            if other.check in self.judge.ignored:
                found.notes.append(say("ignored", reason=other.reason.message))
            else:
                counted.append(other)
        found.others = [other.reason for other in counted]
        if counted and found.step is None:
            is_sure = any(reason.id != "schedule-units" for reason in found.others)
            found.verdict = "part" if is_sure else "meaningless"
            found.step = min(other.step for other in counted)
        if found.step is None and not any(t.update for run in self.runs for t in run.totals):
            found.verdict, found.step, found.doubts = "meaningless", 1, [Reason(say("no-update"))]
        if found.numbers and any(
            r.stage == found.numbers[0].stage != "forward" for r in found.others
        ):
            found.may_be_rounding = False
        if any(reason.id == "evaluation" for reason in found.others):
            found.evaluations = self.passes.differing
        self._annotate()
        return found

    def _annotate(self) -> None:
        found, shown = self.found, {reason.id for reason in self.found.reasons}
        if self.settings.has_other_variance:
            if shown & {"statistics", "evaluation"} and "mode-statistics" not in shown:
                found.others.append(Reason(say("clause-variance")))
            else:
                found.notes.append(say("clause-variance"))
        found.notes += notes(found, self.judge.asked, self.passes.evaluations)
        if self.excused:
            found.notes.append(say("rounding", gap=self.excused))
        if self.cancelled:
            weights = [found.old.weights[index] for index in sorted(self.cancelled)]
            found.notes.append(say("noise", names=listed(weights)))
