"""What a reader should know about a comparison, besides its verdict."""

import math
from collections.abc import Iterator

from .comparison import Comparison
from .messages import Message, say
from .reasons import listed


def notes(found: Comparison, asked: int, evaluations: int) -> Iterator[Message]:
    old, new = found.old, found.new
    sides, said = (("old", old), ("new", new)), {reason.id for reason in found.reasons}
    if len(old.totals) == len(new.totals) < asked:
        yield say("short", steps=len(old.totals), asked=asked)
    for side, run in sides:
        if any(step.loss is None for step in run.totals):
            yield say("no-loss", side=side)
    for side, left in (("old", found.pairing.old_left), ("new", found.pairing.new_left)):
        if left and "unmatched" not in said:
            yield say("left-over", side=side, names=listed(left))
    if found.verdict == "part" and "loss" in said and found.pairing.by_order:
        yield say("by-order", count=found.pairing.by_order)
    shuffles = {name for _, run in sides for name in run.noticed("shuffle")}
    if shuffles and "data" not in said:
        yield say("shuffle", names=", ".join(sorted(shuffles)))
    if rates := old.noticed("dropout off") or new.noticed("dropout off"):
        yield say("dropout-off", rates=", ".join(rates))
    if {*old.noticed("drawn"), *new.noticed("drawn")} - {"numpy.random"}:
        yield say("shared-draws")
    if old.noticed("disk"):
        yield say("disk", step=old.notices["disk", "full"].step)
    if found.numbers or found.doubts:
        return
    if any(run.noticed(kind) for _, run in sides for kind in ("dropout", "random")):
        yield say("same-draws")
    if not evaluations and not said & {"mode-statistics", "mode-dropout", "evaluation-input"}:
        yield say("no-evaluation")
    if not old.clipped_steps and not new.clipped_steps:
        yield say("no-clip") if {old.clip, new.clip} <= {"dead", "none"} else _idle(found)


def _idle(found: Comparison) -> Message:
    """Suggests a factor that puts every threshold under the smallest gradient of the first step."""
    gradients = [
        g for run in (found.old, found.new) for g in next(iter(run.steps)).gradients.values()
    ]
    limits = [abs(x) for gradient in gradients for clip in gradient.clips for x in clip["limits"]]
    share = max((g.raw or 0.0 for g in gradients), default=0.0) / max(limits, default=math.inf)
    is_by_value = any("order" not in clip for gradient in gradients for clip in gradient.clips)
    power = math.floor(math.log10(share / 2)) - 2 * is_by_value if 0 < share < math.inf else -3
    return say("never-bit", scale=10.0 ** min(power, -1))
