"""From a seed to the habits of one program."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from .habits import BASE, Habit, habits

# How often a program has an ordinary habit of a family.
_SHARES = {"layout": 0.8, "files": 0.8, "spelling": 0.7, "optimizer": 0.75, "batch_norm": 0.45}
_USUAL_SHARE = 0.3


class Recipe(NamedTuple):
    seed: int
    mode: str
    release: str
    names: frozenset[str] = frozenset()

    @property
    def habits(self) -> list[Habit]:
        return [habit for habit in habits(self.mode).values() if habit.name in self.names]

    @property
    def is_ordinary(self) -> bool:
        return all(habit.ordinary for habit in self.habits)

    @property
    def is_possible(self) -> bool:
        chosen = self.habits
        if len({habit.family for habit in chosen}) < len(chosen) or self._orphans():
            return False
        return all(
            habit.release in (None, self.release)
            and not any(other.is_among(habit.excludes) for other in chosen)
            for habit in chosen
        )

    def _orphans(self) -> list[str]:
        """The habits that need one which is not chosen."""
        chosen = self.habits
        return [
            habit.name
            for habit in chosen
            if not all(any(other.is_among([need]) for other in chosen) for need in habit.needs)
        ]

    def without(self, *names: str) -> "Recipe":
        return self._replace(names=self.names.difference(names))

    def without_orphans(self) -> "Recipe":
        orphans = self._orphans()
        return self.without(*orphans).without_orphans() if orphans else self

    def chance(self, subject: str) -> random.Random:
        """Each choice draws its own numbers, so that a habit can go while the rest stays."""
        return random.Random(f"{self.seed} {subject}")


def draw(seed: int) -> Recipe:
    chance = random.Random(seed)
    mode = chance.choice(("dygraph", "dygraph", "static"))
    recipe = Recipe(seed, mode, chance.choice(("1.7.2", "1.8.5")))
    known = [habit for habit in habits(mode).values() if habit.family != BASE]
    risky = [habit for habit in known if not habit.ordinary]
    families = sorted({h.family for h in risky}, key=lambda name: recipe.chance(name).random())
    for family in families[: chance.choice((0, 0, 1, 1, 2, 2, 3, 4))]:
        recipe = _with_one_of(recipe, [habit for habit in risky if habit.family == family])
    for family in dict.fromkeys(habit.family for habit in known):
        if recipe.chance(f"has {family}").random() < _SHARES.get(family, _USUAL_SHARE):
            recipe = _with_one_of(recipe, [h for h in known if h.family == family and h.ordinary])
    return recipe


def _with_one_of(recipe: Recipe, options: Sequence[Habit]) -> Recipe:
    """With the first that fits, and what that one needs."""
    for habit in _shuffled(recipe, options):
        names = {habit.name}
        for need in habit.needs:
            if not any(other.is_among([need]) for other in recipe.habits):
                fitting = [h for h in habits(recipe.mode).values() if h.is_among([need])]
                names.add(min(_shuffled(recipe, fitting), key=lambda h: not h.ordinary).name)
        if (more := recipe._replace(names=recipe.names | names)).is_possible:
            return more
    return recipe


def _shuffled(recipe: Recipe, options: Sequence[Habit]) -> list[Habit]:
    return sorted(options, key=lambda habit: recipe.chance(habit.name).random())
