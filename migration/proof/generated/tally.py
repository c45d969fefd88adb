"""The figures of a run over many programs."""

from collections import Counter
from collections.abc import Iterator, Sequence

from .recipe import Recipe
from .verdict import Kind, Verdict


class Tally:
    def __init__(self) -> None:
        self.kinds: Counter[Kind] = Counter()
        self._excuses: Counter[str] = Counter()
        self._needless: Counter[str] = Counter()
        self._helpers: Counter[str] = Counter()
        self._programs: Counter[str] = Counter()

    def add(self, recipe: Recipe, verdicts: Sequence[Verdict]) -> None:
        """A program counts once, by its worst target."""
        kind = max((verdict.kind for verdict in verdicts), key=list(Kind).index)
        self.kinds[kind] += 1
        self._excuses.update({v.detail for v in verdicts if v.kind == Kind.REPORTED})
        migrations = [verdict.migration for verdict in verdicts if verdict.migration]
        findings = {key for migration in migrations for _, key in migration.findings}
        if kind == Kind.SAME:
            self._needless.update(findings)
            self._programs["same, with findings"] += bool(findings)
        if recipe.is_ordinary and migrations:
            helpers = {name for migration in migrations for name in migration.helpers}
            self._helpers.update(helpers)
            self._programs["ordinary"] += 1
            self._programs["ordinary, with findings"] += bool(findings)
            self._programs["ordinary, with helpers"] += bool(helpers)

    def lines(self) -> Iterator[str]:
        count = self._programs
        yield f"{self.kinds.total()} programs"
        yield from (f"  {kind}: {self.kinds[kind]}" for kind in Kind)
        yield "Reported, by habit and finding"
        yield from _listed(self._excuses)
        yield f"{count['same, with findings']} of {self.kinds[Kind.SAME]} that agree have findings"
        yield from _listed(self._needless)
        yield (
            f"Of {count['ordinary']} ordinary programs, {count['ordinary, with findings']} have"
            f" findings and {count['ordinary, with helpers']} have helpers"
        )
        yield from _listed(self._helpers)


def _listed(counts: Counter[str]) -> Iterator[str]:
    return (f"  {name}: {count}" for name, count in counts.most_common())
