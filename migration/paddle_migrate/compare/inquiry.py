"""Runs the two scripts, and then whichever further runs it takes to explain what they show."""

import dataclasses
from contextlib import suppress

from . import layers, sources, start
from .comparison import Comparison
from .messages import CannotCompare, say
from .pairing import Pairing, pair
from .records import Run, Script
from .runs import Runner
from .verdict import Judge

# A control run changes each weight by this share: somewhat more than two kernels round apart. The
# second goes the other way, since rounding that tips a ReLU over does so in one direction only.
_SHAKES = (4e-6, -4e-6)
# A second control run is not worth its time for a gap above this.
_BLATANT = 0.3
# A small model's gradients round apart by less than this.
_ROUNDING = 3e-5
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
        found = self._paired(script)
        if found.numbers and found.numbers[0].id == "loss":
            found.layers = self._trace(found)
        _drop_doubts_about_data(found)
        # An abrupt difference in the forward pass is no rounding.
        if not (found.layers and found.layers.is_abrupt):
            found = self._controlled(found)
        ids = {reason.id for reason in found.numbers[:1]}
        if found.layers is None and (wants_layers or found.evaluations or ids & _IN_THE_MODEL):
            found.layers = self._trace(found)
        _drop_doubts_about_data(found)
        if found.verdict == "agree" and _is_more_than_rounding(found):
            found.layers = found.layers or self._trace(found)
            if found.layers and found.layers.is_abrupt and (origin := found.layers.origin):
                old, new = map(sources.described, (origin.old, origin.new))
                found.notes.append(say("small-difference", old=old, new=new))
        return found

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

    def _controlled(self, found: Comparison) -> Comparison:
        controls: list[Run] = []
        for shake in _SHAKES:
            if not found.may_be_rounding or found.step is None:
                break
            if controls and (found.rows[found.step - 1].gradient_gap or 0.0) > _BLATANT:
                break
            controls.append(self.runner.control(self.old, shake))
            before, found = found, self.judge(found.old, found.new, found.pairing, controls)
            found.layers = before.layers if before.step == found.step else None
        return found

    def _trace(self, found: Comparison) -> layers.Layers | None:
        step = (found.step or 1) if found.numbers else 1
        calls: list[int | None] = [None, None]
        if found.evaluations and not found.numbers:
            step, calls = found.evaluations[0].step, [call.number for call in found.evaluations]
        itself = Pairing({index: index for index in self.old.weights})
        # The verdict stands without it, so a script that the tracer upsets loses only the layers.
        with suppress(CannotCompare):
            old = self.runner.trace(self.old.script, self.old, itself, step, calls[0])
            new = self.runner.trace(found.new.script, self.old, found.pairing, step, calls[1])
            return layers.compare(old, new, step)
        found.notes.append(say("no-trace"))
        return None


def compare(
    runner: Runner, judge: Judge, old: Script, new: Script, wants_layers: bool
) -> Comparison:
    found = Inquiry(runner, judge, runner.lead(old)).compare(new, wants_layers)
    if found.verdict == "agree" or not any(
        run.noticed("translated") for run in (found.old, found.new)
    ):
        return found
    # Nothing inside to_static can be seen. If chance hides there, plain dygraph code will show it.
    runner.settings = runner.settings._replace(untranslated=True)
    plain = Inquiry(runner, judge, runner.lead(old)).compare(new, wants_layers)
    if plain.verdict == "agree" and not {note.id for note in plain.notes} & {
        "dropout-off",
        "shared-draws",
    }:
        found.notes.append(say("only-translated"))
        return found
    plain.notes.append(say("untranslated"))
    return plain
