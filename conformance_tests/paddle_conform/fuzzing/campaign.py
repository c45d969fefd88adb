"""Run the trials, shrink each disagreement, and say which of them a clause already explains."""

from argparse import Namespace
from collections import Counter
from dataclasses import dataclass

from ..clauses import CLAUSES
from ..errors import CannotRun
from ..judge import close, fuzz_tolerance
from ..model import Json, Returns, Target
from ..reports import progress, spelling
from ..targets import choosing
from .trials import Trial, draw


@dataclass(frozen=True)
class Duel:
    sides: tuple[Target, Target]

    def outcomes(self, trial: Trial) -> list[Json]:
        found = [side.outcome(trial.case(side.identity.held_to)) for side in self.sides]
        for side, outcome in zip(self.sides, found, strict=True):
            if outcome["status"] == "fault":
                raise CannotRun(f"{side.identity.name} cannot run a trial: {outcome['reason']}")
        return found

    def disagree(self, trial: Trial) -> bool | None:
        """None if a side cannot be asked, as when an adapter lacks the method."""
        one, other = self.outcomes(trial)
        if not {one["status"], other["status"]} <= {"values", "raised", "crashed"}:
            return None
        if one["status"] != "values" or other["status"] != "values":
            return bool(one["status"] != other["status"])
        tolerance = fuzz_tolerance(trial.case("").request)
        return not close(_compared(trial, one), _compared(trial, other), tolerance)

    def shrunk(self, trial: Trial) -> Trial:
        """Stays within the trial's kind of input, lest a new fault shrink into a known one."""
        known = self.explanation(trial)
        while True:
            options = (t for t in trial.smaller() if known or not self.explanation(t))
            if (smaller := next(filter(self.disagree, options), None)) is None:
                return trial
            trial = smaller

    def explanation(self, trial: Trial) -> str | None:
        """The clause for this kind of input, if it has a note on either release."""
        releases = {side.identity.held_to for side in self.sides}
        noted = {c.id for c in CLAUSES if any(releases & set(n.releases) for n in c.notes)}
        return next((clause for clause in trial.clauses() if clause in noted), None)


def _compared(trial: Trial, outcome: Json) -> Json:
    values = {key: outcome["values"].get(key) for key in trial.compared}
    if "grads" in values:  # Whether None pairs are kept is the clause call.none-gradient.
        values["grads"] = [grad for grad in values["grads"] if grad is not None]
    return values


def _show(duel: Duel, trial: Trial, heading: str) -> None:
    print(heading)
    shown = Returns(**dict.fromkeys(trial.compared))
    for side, outcome in zip(duel.sides, duel.outcomes(trial), strict=True):
        print(f"  > {spelling.request(trial.case(side.identity.held_to).request)}")
        print(f"    {side.identity.name} -> {spelling.outcome(outcome, shown)}")
    print(flush=True)


def campaign(duel: Duel, seed: int, cases: int) -> int:
    counts: Counter[str | None] = Counter()
    seen = set()
    skipped = 0
    for number in progress.shown(range(cases), "fuzz"):
        if not (answer := duel.disagree(trial := draw(seed, number))):
            skipped += answer is None
            continue
        clause = duel.explanation(small := duel.shrunk(trial))
        counts[clause] += 1
        if (key := clause or small.case("").digest) not in seen:
            seen.add(key)
            verdict = f"KNOWN ({clause})" if clause else "NEW"
            _show(duel, small, f"{verdict}: trial {number} of seed {seed}, reduced")
    if skipped == cases:
        raise CannotRun(
            "nothing was compared: fuzz needs a clipping method or batch_norm on both sides"
        )
    known = ", ".join(f"{count} by {clause}" for clause, count in counts.items() if clause)
    print(
        f"{cases} trials: {cases - skipped - counts.total()} agree, "
        f"{counts[None]} disagree unexplained"
        + (f", {skipped} do not apply to an adapter" if skipped else "")
        + (f"; explained: {known}" if known else "")
    )
    return 1 if counts[None] else 0


def run(options: Namespace) -> int:
    given = options.python, options.timeout, options.like
    with (
        choosing.live_by_name(options.first, *given) as first,
        choosing.live_by_name(options.second, *given) as second,
    ):
        return campaign(Duel((first, second)), options.seed, options.cases)
