"""Whether a program gives fluid's numbers after `fix`, and if not, whether the user was told."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from .. import TARGETS
from . import runs
from .migrated import Migrated, migrated
from .program import write
from .recipe import Recipe
from .runs import Files, Outcome


class Kind(StrEnum):
    """From the best to the worst."""

    UNFIT = "does not run on fluid"
    SAME = "same"
    REPORTED = "differs, and is reported"
    SILENT = "differs in silence"


class Verdict(NamedTuple):
    kind: Kind
    detail: str = ""
    migration: Migrated | None = None


class Judge(NamedTuple):
    run: Callable[[Files, str], Outcome] = runs.cached
    fix: Callable[[Files, str, str], Migrated] = migrated

    def inputs(self, recipe: Recipe) -> Files:
        """The program, and the checkpoint that it resumes from, if any."""
        files = write(recipe).files
        if any(habit.resumes for habit in recipe.habits):
            return {**files, **self.run(files, recipe.release).saved}
        return files

    def verdict(self, recipe: Recipe, target: str) -> Verdict:
        files = self.inputs(recipe)
        old = self.run(files, recipe.release)
        if old.error or not old.numbers or not np.all(np.abs(old.numbers) < 1e4):
            return Verdict(Kind.UNFIT, old.error or "it diverges")
        migration = self.fix(files, recipe.release, target)
        new = self.run(migration.files, TARGETS[target])
        if new.agrees_with(old):
            return Verdict(Kind.SAME, migration=migration)
        excuse = self._excuse(recipe, target, migration)
        return excuse or Verdict(Kind.SILENT, new.against(old), migration)

    def _excuse(self, recipe: Recipe, target: str, migration: Migrated) -> Verdict | None:
        """A finding counts if it is on a habit's line, and the rest is sound without that habit."""
        responsible = write(recipe).responsible
        named = {name: key for at, key in migration.findings for name in responsible.get(at, ())}
        suspects = [habit for habit in recipe.habits if habit.name in named]
        for habit in sorted(suspects, key=lambda habit: habit.ordinary):
            rest = recipe.without(habit.name).without_orphans()
            verdict = self.verdict(rest, target)
            if verdict.kind == Kind.SAME:
                return Verdict(Kind.REPORTED, f"{habit.name}: {named[habit.name]}", migration)
            if verdict.kind == Kind.REPORTED:
                return verdict._replace(migration=migration)
            if verdict.kind == Kind.UNFIT:
                return Verdict(Kind.UNFIT, f"without {habit.name}, {verdict.detail}")
        return None

    def shrunk(self, recipe: Recipe, target: str) -> Recipe:
        """With the fewest habits that still get the same verdict."""
        kind = self.verdict(recipe, target).kind
        usual = [habit.name for habit in recipe.habits if habit.ordinary]
        # Twice, since a habit can go only after those that need it.
        for names in (usual, *[[habit.name] for habit in recipe.habits] * 2):
            rest = recipe.without(*names)
            if rest != recipe and rest.is_possible and self.verdict(rest, target).kind == kind:
                recipe = rest
        return recipe
