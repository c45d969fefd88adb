"""Clauses, their cases, and what a case expects."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, Protocol

from .releases import VERSIONS, neighbours, span
from .worker import wire

Json = dict[str, Any]

REFERENCE = "reference"
PYTORCH = "PyTorch"


@dataclass(frozen=True)
class Text:
    """Prose in both languages. Backticks mark code; there is no other markup."""

    en: str
    zh: str

    def __getitem__(self, language: str) -> str:
        return {"en": self.en, "zh": self.zh}[language]


@dataclass(frozen=True, init=False)
class Returns:
    """The outcome has these values. It may have others."""

    values: Json

    def __init__(self, **values: Any) -> None:
        if not values:
            raise ValueError("an expectation must name at least one value")
        object.__setattr__(self, "values", values)


@dataclass(frozen=True)
class Raises:
    """The target raises while building, applying or going backward. The rest is optional."""

    stage: str | None = None
    type: str | None = None
    saying: str = ""


@dataclass(frozen=True)
class Crashes:
    """The target's process dies."""

    or_raises: bool = False
    """For undefined behaviour, where it varies from run to run."""
    or_garbage: bool = False
    """It may also return whatever was in memory."""


Expectation = Returns | Raises | Crashes


@dataclass(frozen=True)
class Case:
    name: str
    """``what@generation``. Cases that differ only after the ``@`` ask the same of two classes."""
    request: Json
    expect: Expectation
    present: frozenset[str]
    """The targets that have the API. On any other the outcome must be "absent"."""

    @cached_property
    def digest(self) -> str:
        return digest(wire.dumps(self.request))

    @cached_property
    def apis(self) -> set[str]:
        return set(apis_in(self.request))


class Kind(Enum):
    """What a difference means to someone who migrates, the most dangerous first."""

    SILENT = "silent"
    BUG = "bug"
    API = "api"


@dataclass(frozen=True)
class Gist:
    """A note in a few words, from which the title of a change is made.

    In each language: the subject, what the noted releases do, and what the clause says.
    """

    en: tuple[str, str, str]
    zh: tuple[str, str, str]


@dataclass(frozen=True)
class Note:
    """How some releases depart from the clause."""

    where: str
    """A span of releases, such as "from 3.0"; or PyTorch."""
    kind: Kind
    instead: Mapping[str, Expectation]
    """What they do, by pattern of case names. The first pattern that matches counts."""
    gist: Gist
    text: Text
    advice: Text
    silent: bool = False
    """For a bug: it also changes numbers without an error."""

    @property
    def releases(self) -> tuple[str, ...]:
        return (PYTORCH,) if self.where == PYTORCH else span(self.where)

    def pattern_for(self, case: Case) -> str | None:
        return next((p for p in self.instead if fnmatchcase(case.name, p)), None)

    @property
    def is_silent(self) -> bool:
        return self.silent or self.kind is Kind.SILENT


@dataclass(frozen=True)
class Clause:
    """One behaviour. Its id lasts: users' CI and links refer to it."""

    id: str
    title: Text
    text: Text
    cases: Sequence[Case]
    notes: Sequence[Note] = ()
    exists: str = "all"
    """The span of releases that have its subject under any name. Each must be asked some case."""
    between_generations: Text | None = None
    """The title of the change, if it expects different things of an old class and its successor."""

    def case_id(self, case: Case) -> str:
        return f"{self.id}/{case.name}"

    def note_on(self, case: Case, target: str | None) -> tuple[Note | None, Expectation]:
        """The note that applies to a case on a target, if any, and what to expect there."""
        for note in self.notes:
            if target in note.releases and (pattern := note.pattern_for(case)):
                return note, note.instead[pattern]
        return None, case.expect


@dataclass(frozen=True)
class Identity:
    name: str
    held_to: str | None
    """Whose notes and APIs apply: a recorded target or the reference. None for an adapter."""
    exact: bool
    """It must do just what that target does, so a note that does not apply is a failure too."""
    or_else: str | None = None
    """For an unrecorded Paddle: the recorded release on its other side, which it may act like."""

    @classmethod
    def of(cls, name: str) -> "Identity":
        return cls(name, name, exact=True)

    @classmethod
    def from_provenance(cls, provenance: Json, device: str) -> "Identity":
        if "adapter" in provenance:
            return cls(provenance["adapter"], None, exact=False)
        version = provenance["paddle"]
        nearer, *other = neighbours(version)
        return cls(version, nearer, version in VERSIONS and device == "cpu", *other)


class Target(Protocol):
    @property
    def identity(self) -> Identity: ...

    def outcome(self, case: Case) -> Json: ...


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def apis_in(value: object) -> Iterator[str]:
    """The names that a request, or a part of one, calls."""
    parts: Iterable[object] = ()
    if isinstance(value, dict):
        parts = value.values()
        if "api" in value:
            yield value["api"]
    elif isinstance(value, list):
        parts = value
    for part in parts:
        yield from apis_in(part)
