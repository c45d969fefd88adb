"""What the rest of a project means for one file."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..analysis.kinds import Kinds
from ..releases import SOURCES, Release, Releases
from ..training.verdicts import Training

WALKERS = frozenset(("sublayers", "named_sublayers", "children", "named_children", "_sub_layers"))
"""The attributes that give a layer's parts without naming them."""


@dataclass(frozen=True)
class Links:
    """The names that a file takes from others, and that others take from it."""

    imported: Mapping[str, str] = field(default_factory=dict)
    """By its dotted name here, what another file only passes on. ``*name`` is star-imported."""
    starred: frozenset[str] = frozenset()
    """The names that it gets from the project through ``import *``."""
    exported: Mapping[str, str] = field(default_factory=dict)
    """The functions and classes of fluid that others take from this file, by their names here."""
    shared: frozenset[str] = frozenset()
    """Its functions and classes that others use, so that it does not show all their callers."""
    factories: frozenset[str] = frozenset()
    """Functions of other files that return an optimizer, and will take ``grad_clip=``."""
    trainers: frozenset[str] = frozenset()
    """Functions of other files that minimize a loss, and will take ``grad_clip=``."""
    clipped: frozenset[str] = frozenset()
    """Its own functions that are a factory or a trainer of some other file."""
    attributes: frozenset[str] = frozenset()
    """Its attributes that other files also name, and the ways in which they walk over layers."""


@dataclass(frozen=True)
class Programs:
    """The modes of the programs that a file is part of. A program is an entry script's run."""

    starts: bool = False
    """It is an entry script."""
    starts_static: bool = False
    """It is the entry script of a program with a static graph."""
    in_static: bool = False
    in_dygraph: bool = False
    """Whether another script that enters dygraph mode imports it."""
    loading: frozenset[str] = frozenset()
    """Its imports of files that import Paddle."""
    eager: frozenset[str] = frozenset()
    """Those of them whose files also use Paddle as they load."""
    modes: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """For each function or ``Class.method``, those of the programs that reach it."""


@dataclass(frozen=True)
class Compat:
    """How a file gets at the module that holds the project's helpers."""

    name: str
    lines: tuple[str, ...]
    package: str | None = None
    """One that holds it. Below its import, the file may simply take it from there."""


@dataclass(frozen=True)
class Plan:
    """The defaults are those of a project of one file."""

    releases: Releases | None = None
    """Those that the file's programs may have run on. None leaves that to the file."""
    given: Release | None = None
    """The one that the user named."""
    is_alone: bool = True
    """Whether it neither imports another file of the project, nor is imported by one."""
    runs_with_old_code: bool = False
    """Whether imports tie it to a file that uses fluid, or was written for 2.x."""
    habits: frozenset[str] = frozenset()
    """Those of ``analysis.habits`` that any file tied to it has."""
    links: Links = Links()
    programs: Programs = Programs()
    training: Training | None = None
    """None leaves that to the file."""
    kinds: Mapping[str, Kinds] = field(default_factory=dict)
    """The tensors that the project puts into the functions and attributes that this file uses."""
    compat: Compat | None = None
    """Without it, helpers are defined in the file."""


def lone_plan(release: str | None) -> Plan:
    """For a file that is a project by itself. Without a release, the file shows its own."""
    return Plan(given=SOURCES[release] if release else None)
