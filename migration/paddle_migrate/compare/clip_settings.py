"""Which clips each weight went through in a step, whether or not they changed anything."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from .gaps import StepJudge
from .messages import Message, say
from .reasons import Place, Reason, which_weights
from .records import Gradient, Run

_TORCHS_EPSILON = 1e-6


class _Clip(NamedTuple):
    # None for a clip by value.
    order: float | None
    limits: tuple[float, ...]
    # The weights that share a norm, by their indexes in the old run.
    scope: frozenset[int]


def _clips(gradients: Mapping[int, Gradient]) -> dict[int, set[_Clip]]:
    members = defaultdict(set)
    for index, gradient in gradients.items():
        for clip in gradient.clips:
            members[clip["scope"]].add(index)
    scopes = {scope: frozenset(indexes) for scope, indexes in members.items()}
    return {
        index: {
            _Clip(
                clip.get("order"),
                tuple(float(f"{limit:.5g}") for limit in clip["limits"]),
                scopes[clip["scope"]] if "order" in clip else frozenset(),
            )
            for clip in gradient.clips
        }
        for index, gradient in gradients.items()
    }


def _described(clips: set[_Clip], total: int) -> list[Message]:
    def one(clip: _Clip) -> Message:
        if clip.order is None:
            return say("by-value", low=clip.limits[0], high=clip.limits[-1])
        kind = {1: "by-norm", total: "by-global-norm"}.get(len(clip.scope), "by-group-norm")
        fields = {"order": clip.order, "count": len(clip.scope), "total": total}
        return say(kind, limit=clip.limits[0], **fields)

    return [one(clip) for clip in sorted(clips, key=lambda c: c.limits)] or [say("not-clipped")]


def _place(gradient: Gradient, run: Run) -> Place:
    """Its clip, or a clip that it missed, or else the optimizer that could have had one."""
    own = next((clip["at"] for clip in gradient.clips), None)
    missed = run.line_of("clip made") if run.noticed("clip applied") else ()
    return Place(own or missed or (gradient.settings or {}).get("at", ()))


class ClipSettings:
    def __init__(self, step: StepJudge) -> None:
        self._step, self._both = step, step.found.both
        self._old, self._new = (
            _clips({index: pair[side] for index, pair in self._both.items()}) for side in (0, 1)
        )
        self._differing = [index for index in self._both if self._old[index] != self._new[index]]

    def differences(self) -> list[Reason]:
        if not self._differing:
            return []
        first, total = self._differing[0], len(self._both)
        old, new = self._old[first], self._new[first]
        message = say(
            "clip-setting",
            weights=which_weights([self._step.runs[0].weights[i] for i in self._differing], total),
            old=_described(old, total),
            new=_described(new, total),
        )
        found = [Reason(message, "clip", *map(_place, self._both[first], self._step.runs))]
        is_one_limit = len({(clip.order, clip.limits) for clip in old | new}) == 1
        if is_one_limit and all(
            len(clips) == 1 for clips in (*self._old.values(), *self._new.values())
        ):
            scopes = [
                {clip.scope for clips in side.values() for clip in clips}
                for side in (self._old, self._new)
            ]
            is_per_tensor = total in map(len, scopes)
            found.append(Reason(say("clause-per-tensor" if is_per_tensor else "clause-groups")))
        return found

    def may_be_made_up_for(self) -> bool:
        """Given that the clipped gradients agree: a script's own code may do what a clip does."""
        if not self._differing:
            return False
        runs, clips = (
            self._step.runs,
            (self._old[self._differing[0]], self._new[self._differing[0]]),
        )
        is_own = any(run.noticed("own clip") and not c for run, c in zip(runs, clips, strict=True))
        if is_own and all(run.noticed("clip applied") for run in runs):
            return True
        # A second clip that was idle is not vouched for by the first.
        was_at_work = any(self._both[index][0].is_clipped for index in self._differing)
        return was_at_work and (len(clips[0]) == len(clips[1]) or not all(clips))

    def is_torchs_epsilon(self) -> bool:
        """Given that the clipped gradients differ: whether 1e-6 in the divisor accounts for it."""
        clipped = {index: pair for index, pair in self._both.items() if pair[0].clips}
        for index in clipped.keys() & self._step.found.clip.keys():
            gap, limit = self._step.found.clip[index], clipped[index][0].clips[0]["limits"][0]
            adds = {any(clip.get("adds_epsilon") for clip in g.clips) for g in clipped[index]}
            if len(adds) == 1 or gap.distance * limit > 2 * _TORCHS_EPSILON * gap.size:
                return False
        return bool(clipped) and not self._differing
