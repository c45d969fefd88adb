"""The habits, which are data: habits/MODE/*.toml holds a table [FAMILY.VARIANT] for each.

A program has at most one habit of a family. The family `base` is the program without habits.
A habit fills the program's slots with code, in which

- `<slot>` stands for a slot's code, and `<uses slot>` for the `$names` in it;
- `$name` lives as long as the training does, so it may become `self.name`;
- `{{this|that}}` is chosen by the seed;
- `<!>` marks a line as responsible for the habit.
"""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

BASE = "base"


@dataclass(frozen=True)
class Habit:
    name: str
    ordinary: bool = False
    """Whether a tutorial might have it."""
    release: str | None = None
    needs: Sequence[str] = ()
    """Families or habits, as is ``excludes``."""
    excludes: Sequence[str] = ()
    put: Mapping[str, str] = field(default_factory=dict)
    """Replaces a slot's code. Of two habits, the one that is listed later wins."""
    add: Mapping[str, str] = field(default_factory=dict)
    blame: Sequence[str] = ()
    """Slots whose lines are responsible too: what a habit leaves out has no line of its own."""
    resumes: bool = False
    """Whether the program starts from what its earlier run on fluid saved."""

    @property
    def family(self) -> str:
        return self.name.partition(".")[0]

    def is_among(self, names: Sequence[str]) -> bool:
        return self.name in names or self.family in names


@cache
def habits(mode: str) -> dict[str, Habit]:
    folder, found = Path(__file__).with_name("habits"), {}
    for path in (*sorted(folder.glob("both/*.toml")), *sorted(folder.glob(f"{mode}/*.toml"))):
        for family, variants in tomllib.loads(path.read_text("utf-8")).items():
            for variant, entry in variants.items():
                found[f"{family}.{variant}"] = Habit(f"{family}.{variant}", **entry)
    return found
