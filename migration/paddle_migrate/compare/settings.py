"""What the runs are set up to do in a step: the optimizer, the clip, dropout and normalization.

A setting can differ without showing in a few steps, so it counts by itself. But a script may do by
hand what the other leaves to a setting. So a difference is dropped once the numbers disprove it.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from .clip_settings import ClipSettings
from .gaps import StepJudge
from .messages import say
from .pairing import Pairing
from .reasons import Place, Reason, at_weights, which_weights
from .records import Gradient, Run, Step, Weight

_DECAYS = ("l1", "l2", "decoupled")
# These show in the first update, so they only explain a difference that the numbers have shown.
_VISIBLE = ("rule", "rate")
_SAME = 1e-5


class _Both(NamedTuple):
    """The optimizer's settings for one weight, which is named by its index in the old run."""

    weight: int
    old: Mapping[str, Any]
    new: Mapping[str, Any]

    def differing(self) -> Iterator[str]:
        is_one_rule = self.old.get("rule") == self.new.get("rule")
        for key in self.old if is_one_rule else (*_VISIBLE, *_DECAYS):
            old, new = self.old.get(key), self.new.get(key)
            if key in ("at", "factor") or old is None or new is None or old == new:
                continue
            if key == "rule" or not math.isclose(old, new, rel_tol=_SAME):
                yield key


def _with_rate(gradient: Gradient, step: Step) -> Mapping[str, Any]:
    own = gradient.settings or {}
    factor, rate = own.get("factor"), step.pace.rate if step.pace else None
    return {**own, "rate": None if factor is None or rate is None else factor * rate}


def _is_decay_made_up_for(key: str, step: StepJudge, found: list[_Both]) -> bool:
    """Whether the runs are much closer than this difference in decay would leave them."""
    if key == "l2" and step.found.is_decayed_by_hand:
        return True
    if key == "l1" or (key == "l2" and found[0].old["rule"] != "sgd"):
        return False
    expected, actual = [], []
    for index, old, new in found:
        start, gap = step.runs[0].weights[index].start, step.found.update.get(index)
        if start and start.norm and gap:
            expected.append((old["rate"] or 0.0) * abs(old[key] - new[key]) * start.norm)
            actual.append(gap.distance + gap.slack)
    return bool(expected) and all(a < e / 2 for a, e in zip(actual, expected, strict=True))


def _setting(key: str, step: StepJudge, found: list[_Both]) -> Reason:
    (index, old, new), total = found[0], len(step.found.both)
    message = say(
        "setting",
        setting=say(f"setting-{key}"),
        weights=which_weights([step.runs[0].weights[both.weight] for both in found], total),
        old=old[key] if key == "rule" else f"{old[key]:.6g}",
        new=new[key] if key == "rule" else f"{new[key]:.6g}",
    )
    # A setting of some weights only may have been given where they were made.
    weights = step.runs[0].weights[index], step.runs[1].weights[step.partners[index]]
    made = [weight.made if len(found) < total else () for weight in weights]
    return Reason(
        message, "optimizer", Place(old["at"], made=made[0]), Place(new["at"], made=made[1])
    )


def _dropout(step: StepJudge) -> Reason:
    old, new = step.old.dropout, step.new.dropout
    lines = (
        run.line_of("dropout off", min({*own} - {*other}, default=None))
        for run, own, other in zip(step.runs, (old, new), (new, old), strict=True)
    )
    rates = [", ".join(side) or say("no-dropout") for side in (old, new)]
    return Reason(say("dropout-rates", old=rates[0], new=rates[1]), "forward", *map(Place, lines))


class SettingsJudge:
    def __init__(self, old: Run, new: Run, pairing: Pairing) -> None:
        self._pairs = pairing.weights(old, new)
        # By setting: the step where it first differed, and what to say.
        self._found: dict[str, tuple[int, list[Reason]]] = {}
        self._disproved: set[str] = set()

    @property
    def has_other_variance(self) -> bool:
        """Whether torch's own batch norm stands in for Paddle's."""
        return any(old.is_unbiased != new.is_unbiased for old, new in self._pairs)

    def see(self, number: int, step: StepJudge, differences: list[Reason]) -> None:
        shown = {reason.id for reason in differences}
        differing = defaultdict(list)
        for index, (old, new) in step.found.both.items():
            both = _Both(index, _with_rate(old, step.old), _with_rate(new, step.new))
            for key in both.differing():
                differing[key].append(both)
        for key, found in differing.items():
            if key in _DECAYS and _is_decay_made_up_for(key, step, found):
                self._disproved.add(key)
            if key not in _VISIBLE or "update" in shown:
                self._found.setdefault(key, (number, [_setting(key, step, found)]))
        clips = ClipSettings(step)
        if reasons := clips.differences():
            self._found.setdefault("clip", (number, reasons))
        if "clip" in shown and clips.is_torchs_epsilon():
            self._found["clip's epsilon"] = number, [Reason(say("clause-epsilon"))]
        if "clip" not in shown and clips.may_be_made_up_for():
            self._disproved.add("clip")
        if step.old.dropout != step.new.dropout:
            self._found.setdefault("dropout", (number, [_dropout(step)]))

    def differences(self) -> list[tuple[int, Reason]]:
        found = [value for key, value in self._found.items() if key not in self._disproved]
        for check in (_momentum, _epsilon):
            found.append((1, next(filter(None, (check(*pair) for pair in self._pairs)), [])))
        return [(number, reason) for number, reasons in found for reason in reasons]


def _epsilon(old: Weight, new: Weight) -> list[Reason]:
    if not old.epsilon or not new.epsilon or math.isclose(old.epsilon, new.epsilon, rel_tol=_SAME):
        return []
    message = say("epsilon", name=old.label, old=old.epsilon, new=new.epsilon)
    return [at_weights(message, "forward", old, new)]


def _momentum(old: Weight, new: Weight) -> list[Reason]:
    if old.momentum is None or new.momentum is None or abs(old.momentum - new.momentum) <= _SAME:
        return []
    message = say("momentum", name=old.label, old=old.momentum, new=new.momentum)
    clauses = [Reason(say("clause-momentum"))] if old.is_unbiased != new.is_unbiased else []
    return [at_weights(message, "statistics", old, new), *clauses]
