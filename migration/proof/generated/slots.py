"""Filling a program's slots with the code of its habits."""

import re
import textwrap
from collections import defaultdict

from .habits import BASE, Habit, habits
from .recipe import Recipe

MARK = re.compile(r" *<!([\w.]+)>")
"""Left in the code, with the name of the habit that the line is responsible for."""
_SLOT = re.compile(r"(?m)^( *)<(\w+)>$\n?|<(uses )?(\w+)>")


class Slots:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._put: dict[str, str] = {}
        self._added: dict[str, str] = defaultdict(str)
        base = [habit for habit in habits(recipe.mode).values() if habit.family == BASE]
        for habit in (*base, *recipe.habits):
            if habit.release in (None, recipe.release):
                self._put |= {slot: self._own(habit, code) for slot, code in habit.put.items()}
                for slot, code in habit.add.items():
                    self._added[slot] += self._own(habit, code)
        for habit in recipe.habits:
            for slot in habit.blame:
                self._put[slot] = self._put[slot].replace("\n", f"<!{habit.name}>\n")

    def __getitem__(self, slot: str) -> str:
        owner = self._filled("owner").strip()
        return self._filled(slot).replace("$", owner).rstrip("\n")

    def _own(self, habit: Habit, code: str) -> str:
        def chosen(match: re.Match[str]) -> str:
            return self._recipe.chance(match[1]).choice(match[1].split("|"))

        code = re.sub(r"\{\{(.*?)\}\}", chosen, code).replace("<!>", f"<!{habit.name}>")
        return code and code.rstrip("\n") + "\n"

    def _filled(self, slot: str) -> str:
        return _SLOT.sub(self._inner, self._put.get(slot, "") + self._added.get(slot, ""))

    def _inner(self, match: re.Match[str]) -> str:
        indent, block, uses, inline = match.groups()
        if block:
            return textwrap.indent(self._filled(block), indent)
        if uses:
            names = dict.fromkeys(re.findall(r"\$(\w+)", self._filled(inline)))
            return "".join(f"{name}, " for name in names)
        return self._filled(inline).replace("\n", "")
