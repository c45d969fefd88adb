"""The rules as the user meets them: texts in both languages, and examples, from ``rules/``."""

import tomllib
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from .mapping.loader import tables

LANGUAGES = ("en", "zh")
_FAMILIES = (
    "clipping",
    "optimizers",
    "gradients",
    "batch_norm",
    "checkpoints",
    "modes",
    "scalars",
    "names",
    "api",
    "environment",
    "sequences",
    "by_hand",
)


@dataclass(frozen=True)
class Message:
    kind: str
    text: dict[str, str]
    names: tuple[str, ...] = ()
    """Patterns of the fluid names that it advises on, wherever they remain."""


@dataclass(frozen=True)
class Example:
    name: str
    release: str
    """The fluid release that ``before`` is written for, such as 1.7.2."""
    before: str
    by_hand: str | None = None
    """For what the tool leaves: the code as the finding tells you to write it."""
    infer: bool = False
    """Whether to migrate it without ``--from``."""
    target: str = "3.3"
    """The ``--to`` for which the rule fires."""
    differs_on: tuple[str, ...] = ()
    """Releases that give other numbers, as the rule warns."""

    @property
    def source(self) -> str | None:
        return None if self.infer else self.release.rpartition(".")[0]


@dataclass(frozen=True)
class Rule:
    id: str
    title: dict[str, str]
    why: dict[str, str]
    messages: dict[str, Message]
    examples: tuple[Example, ...]


def _both(table: dict[str, Any]) -> dict[str, str]:
    return {language: table[language] for language in LANGUAGES}


@cache
def rules() -> dict[str, Rule]:
    found = {}
    folder = Path(__file__).with_name("rules")
    for path in (p for family in _FAMILIES for p in sorted((folder / family).glob("*.toml"))):
        for name, rule in tomllib.loads(path.read_text("utf-8")).items():
            listed = rule["messages"]
            if name == "mapping":
                listed |= {key: note for table in tables() for key, note in table.notes.items()}
            messages = {
                key: Message(m.get("kind", "review"), _both(m), tuple(m.get("names", ())))
                for key, m in listed.items()
            }
            examples = tuple(
                Example(f"{name}/{key}", **{**e, "differs_on": tuple(e.get("differs_on", ()))})
                for key, e in rule.get("examples", {}).items()
            )
            found[name] = Rule(name, _both(rule["title"]), _both(rule["why"]), messages, examples)
    return found


def message(key: str) -> Message:
    rule, _, name = key.partition(".")
    return rules()[rule].messages[name]


@cache
def advice_for(api: str) -> str | None:
    """The key of the message for a name that is left to the user, or for one of its attributes."""
    for rule in rules().values():
        for key, entry in rule.messages.items():
            if any(fnmatchcase(f"{api}.", f"fluid.{pattern}.*") for pattern in entry.names):
                return f"{rule.id}.{key}"
    return None
