"""Runs the two scripts, and then whichever further runs it takes to explain what they show."""

import dataclasses
import re
from contextlib import suppress

from . import layers, sources, start
from .comparison import Comparison
from .gaps import StepJudge
from .messages import CannotCompare, say
from .pairing import Pairing, pair, with_itself
from .records import Run, Script
from .runs import Runner
from .verdict import Judge

# A control run changes each weight by this share: somewhat more than two kernels round apart. The
# second goes the other way, since rounding that tips a ReLU over does so in one direction only.
_SHAKE = 4e-6
# A second control run is not worth its time for a gap above this.
_BLATANT = 0.3
# A small model's gradients round apart by less than this.
_ROUNDING = 1e-5
_ACTIVATION = re.compile(r"(?i)\w*(elu|silu|swish|mish|softplus|hardsigmoid)")
_HUGE = 1e9
_IN_THE_MODEL = {"loss", "gradient", "untrained", "statistics"}


def _is_more_than_rounding(found: Comparison) -> bool:
    """Of the first step, in a model that needed no control run."""
    is_calm = all(note.id != "rounding" for note in found.notes)
    return is_calm and (found.rows[0].gradient_gap or 0.0) > _ROUNDING


def _drop_doubts_about_data(found: Comparison) -> None:
    """Labels or masks may be written down differently. The trace shows whether that mattered."""
    first = found.layers and found.layers.first
    is_data = {reason.id for reason in found.doubts} - {"seed"} == {"data"}
    if is_data and first and first.learns and first.inputs:
        found.verdict, found.doubts = "part", []


class Inquiry:
    def __init__(self, runner: Runner, judge: Judge, old: Run) -> None:
        self.runner, self.judge, self.old = runner, judge, old

    def compare(self, script: Script, wants_layers: bool = False) -> Comparison:
        found, judge = self._paired(script), self.judge
        if self._has_idle_clip_by_hand(found):
            judge = judge._replace(clips_are_alike=True)
            found = judge(found.old, found.new, found.pairing)
        if found.numbers and found.numbers[0].id == "loss":
            found.layers = self._trace(found)
        _drop_doubts_about_data(found)
        # An abrupt difference in the forward pass is no rounding.
        if not (found.layers and found.layers.is_abrupt):
            found = self._controlled(found, judge)
        ids = {reason.id for reason in found.numbers[:1]}
        if found.layers is None and (wants_layers or found.evaluations or ids & _IN_THE_MODEL):
            found.layers = self._trace(found)
        _drop_doubts_about_data(found)
        if found.verdict == "agree" and _is_more_than_rounding(found):
            found.layers = found.layers or self._trace(found)
            self._report_small_difference(found)
        return found

    def _report_small_difference(self, found: Comparison) -> None:
        """Kernels that sum can round far apart. An activation that does is another function."""
        origin = found.layers.origin if found.layers and found.layers.is_abrupt else None
        if origin is None:
            return
        old, new = map(sources.described, (origin.old, origin.new))
        is_activation = all(
            _ACTIVATION.match(place.name or "") for place in (origin.old, origin.new)
        )
        if is_activation and "settings" not in self.judge.ignored:
            found.others.append(origin._replace(message=say("activation", old=old, new=new)))
            found.verdict, found.step = "part", 1
        else:
            found.notes.append(say("small-difference", old=old, new=new))

    def _has_idle_clip_by_hand(self, found: Comparison) -> bool:
        """Whether a script that seems to have no clip treats huge gradients as the other does."""
        runs = found.old, found.new
        is_one_sided = {run.clip for run in runs} in ({"idle", "none"}, {"idle", "dead"})
        is_said = any(reason.id == "clip-setting" for reason in found.others)
        if not is_one_sided or not is_said or any(run.mode == "static" for run in runs):
            return False
        with suppress(CannotCompare):
            old = self.runner.amplified(self.old.script, self.old, with_itself(self.old), _HUGE)
            new = self.runner.amplified(found.new.script, self.old, found.pairing, _HUGE)
            step = StepJudge((old, new), found.pairing, found.rtol, [*old.steps, *new.steps])
            return bool(old.clipped_steps) and not any(step.clip())
        return False

    def _paired(self, script: Script) -> Comparison:
        old = self.old
        guessed = self.runner.follow(script, old)
        pairings = [pair(old, guessed)]
        if (by_use := pair(old, guessed, by_use=True)).pairs != pairings[0].pairs:
            pairings.append(by_use)
        tried = []
        for pairing in pairings:
            new = guessed
            # The probe had to guess each weight's partner before both models were known.
            if any(weight.source != pairing.pairs.get(i) for i, weight in new.weights.items()):
                new = self.runner.follow(script, old, pairing)
            tried.append(self.judge(old, self._with_own_start(new, pairing), pairing))
            if tried[-1].step != 1 or not {"loss", "gradient"} & {r.id for r in tried[-1].numbers}:
                return tried[-1]
        # The wrong pairing leaves the gradients wholly unlike.
        return min(tried, key=lambda found: found.rows[0].gradient_gap or 0.0)

    def _with_own_start(self, new: Run, pairing: Pairing) -> Run:
        """A script that sets a weight after it was copied has to run alone to show its own."""
        is_own = all(weight.start.is_own for weight in new.weights.values() if weight.start)
        # One that sets it to the very value that was copied leaves no trace.
        is_plain = is_own and not any(start.of_weights(self.old, new, pairing))
        if is_plain or "start" in self.judge.ignored:
            return new
        own = self.runner.alone(new.script, pairing).weights
        new.weights = {
            index: dataclasses.replace(weight, start=own[index].start if index in own else None)
            for index, weight in new.weights.items()
        }
        return new

    def _controlled(self, found: Comparison, judge: Judge) -> Comparison:
        """The second control run stops at the step in question, unless it accounts for that."""
        controls: dict[float, Run] = {}
        for shake, is_short in ((_SHAKE, False), (-_SHAKE, True), (-_SHAKE, False)):
            if not found.may_be_rounding or found.step is None:
                break
            is_blatant = (found.rows[found.step - 1].gradient_gap or 0.0) > _BLATANT
            if (controls and is_blatant) or (
                shake in controls and controls[shake].count >= found.step
            ):
                break
            steps = found.step if is_short else self.runner.settings.steps
            controls[shake] = self.runner.control(self.old, shake, steps)
            before = found
            found = judge(found.old, found.new, found.pairing, [*controls.values()])
            found.layers = before.layers if before.step == found.step else None
        return found

    def _trace(self, found: Comparison) -> layers.Layers | None:
        step = (found.step or 1) if found.numbers else 1
        calls: list[int | None] = [None, None]
        if found.evaluations and not found.numbers:
            step, calls = found.evaluations[0].step, [call.number for call in found.evaluations]
        # The verdict stands without it, so a script that the tracer upsets loses only the layers.
        with suppress(CannotCompare):
            old = self.runner.trace(
                self.old.script, self.old, with_itself(self.old), step, calls[0]
            )
            new = self.runner.trace(found.new.script, self.old, found.pairing, step, calls[1])
            return layers.compare(old, new, step)
        found.notes.append(say("no-trace"))
        return None


def compare(
    runner: Runner, judge: Judge, old: Script, new: Script, wants_layers: bool
) -> Comparison:
    found = Inquiry(runner, judge, runner.lead(old)).compare(new, wants_layers)
    is_plain = found.verdict == "agree" and all(n.id != "small-difference" for n in found.notes)
    if is_plain or not any(run.noticed("translated") for run in (found.old, found.new)):
        return found
    # Nothing inside to_static can be seen. If chance hides there, plain dygraph code will show it.
    runner.settings = runner.settings._replace(untranslated=True)
    plain = Inquiry(runner, judge, runner.lead(old)).compare(new, wants_layers)
    has_chance = any(note.id in ("dropout-off", "shared-draws") for note in plain.notes)
    if plain.verdict == "agree" and not has_chance:
        if found.verdict != "agree":
            found.notes.append(say("only-translated"))
        return found
    plain.notes.append(say("untranslated"))
    return plain
