"""What would make the runs differ at a step even if the new script were right."""

from collections.abc import Iterator

from .gaps import StepJudge
from .messages import say
from .reasons import Place, Reason, are_near, at_weights, listed
from .records import Lines, Step
from .start import lost_seeds_of_data

# State that a script feeds back in carries the rounding of the steps before.
_SAME_DATA = 1e-2


def _other_data(old: Step, new: Step) -> tuple[Lines, Lines] | None:
    """One script may feed more than the other, so it takes a stranger of one size on each side."""

    def strangers(ours: Step, theirs: Step) -> dict[float, Lines]:
        return {
            array[0]: at
            for array, at in ours.inputs
            if not any(are_near(array, other, _SAME_DATA) for other, _ in theirs.inputs)
        }

    olds, news = strangers(old, new), strangers(new, old)
    return next(((olds[size], news[size]) for size in olds if size in news), None)


def doubts(number: int, step: StepJudge) -> Iterator[Reason]:
    old, new = step.runs
    for side, run in (("old", old), ("new", new)):
        if run.noticed("dropout", number):
            yield Reason(say("dropout", side=side))
        # Draws that began in a step that agreed did no harm. They were starting weights, say.
        harmless = run.noticed("random", number - 1)
        if names := [name for name in run.noticed("random", number) if name not in harmless]:
            yield Reason(say("random", side=side, names=", ".join(names)))
    uneven = [key for key, n in step.old.draws.items() if step.new.draws.get(key, n) != n]
    if old.mode != new.mode:
        uneven += sorted({*old.noticed("drawn"), *new.noticed("drawn")} - {"numpy.random"})
    if uneven:
        yield Reason(say("draws", names=", ".join(uneven)))
    if lines := _other_data(step.old, step.new):
        yield Reason(say("data", step=number), "data", *map(Place, lines))
        yield from lost_seeds_of_data(old, new)
    # A layer that is never called can explain nothing.
    olds, news = (
        [weight for weight in left if weight.used is not None or weight.index in own.gradients]
        for left, own in ((step.pairing.old_left, step.old), (step.pairing.new_left, step.new))
    )
    for side, left in (("old", olds), ("new", news)):
        if left:
            message = say("unmatched", side=side, names=listed(left))
            yield at_weights(message, "start", next(iter(olds), None), next(iter(news), None))
    if overwritten := [weight for weight in new.weights.values() if weight.overwritten]:
        yield Reason(say("overwritten", names=listed(overwritten)))
