"""Looks a dotted name up in ``names.txt``, which ``python -m proof.record api`` writes.

A line in brackets opens a module or a class, and each line below it is a member. Tabs part the
name from its spans of releases, such as ``2.0-2.4`` or ``2.5-``. After a span comes what it is:

- for a module: nothing, ``unloaded`` if it needs an import of its own, or ``closed`` if its members
  are not recorded; ``class`` for a class;
- for a member: ``def(...)`` or ``class(...)`` with its parameters, or with ``?`` if they are
  unknown; ``= .HOLDER [NAME]`` for the very same object as that; ``module .PATH``; or nothing, for
  any other value and for all of 1.x.
"""

from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..releases import RELEASES, Release

PATH = Path(__file__).with_name("names.txt")
SERIES = tuple(RELEASES)[1:]
"""Those that were walked. The first stands in for the one before it."""
Spans = dict[str, str]
"""What a name is in each series that has it."""


class Entry(NamedTuple):
    home: str
    """Two names of one release have the same home if they are the very same object."""
    kind: str
    """``module``, ``class``, ``def`` or ``value``. ``unknown`` if the index cannot follow it."""
    takes: str | None = None
    is_loaded: bool = True
    """Whether ``import paddle`` is enough to reach it by this name."""


UNKNOWN = Entry("", "unknown")


@cache
def _sections() -> dict[str, str]:
    parts = (part.partition("]") for part in PATH.read_text("utf-8").split("\n[")[1:])
    return {holder: lines for holder, _, lines in parts}


@cache
def _lines(holder: str) -> dict[str, str]:
    """The holder's own spans are under the empty name."""
    parts = (line.partition("\t") for line in _sections().get(holder, "").splitlines())
    return {name: spans for name, _, spans in parts}


@cache
def _spans(holder: str, name: str = "") -> Spans:
    found: Spans = {}
    for part in filter(None, _lines(holder).get(name, "").split("\t")):
        span, _, text = part.partition(" ")
        first, dash, last = span.partition("-")
        end = SERIES.index(last or (SERIES[-1] if dash else first))
        found |= dict.fromkeys(SERIES[SERIES.index(first) : end + 1], text)
    return found


def _long(path: str) -> str:
    return f"paddle{path}".rstrip(".")


def _module(path: str, series: str) -> Entry | None:
    state = _spans(path).get(series, "class")
    return None if state == "class" else Entry(path, "module", is_loaded=state != "unloaded")


def _member(holder: str, name: str, series: str) -> Entry | None:
    text, path = _spans(holder, name).get(series), f"{holder}.{name}"
    match text and text.split(" "):
        case None:
            return _module(path, series)
        case "":
            return Entry(path, "value")
        case ["module", other]:
            return Entry(_long(other), "module")
        case ["=", other, *renamed]:
            home = _long(other), (renamed or [name])[0]
            return _member(*home, series) or Entry(".".join(home), "class")
    kind, _, takes = (text or "")[:-1].partition("(")
    return Entry(path, kind, None if takes == "?" else takes)


@cache
def _find(path: str, series: str, is_imported: bool) -> Entry | None:
    outer, _, name = path.rpartition(".")
    if not outer:
        return Entry(path, "module") if path == "paddle" else UNKNOWN
    holder = _find(outer, series, is_imported)
    if holder and holder.kind != "module" and (hidden := _module(outer, series)):
        # A function hides a module of its name, which only an import statement reaches.
        holder = hidden._replace(is_loaded=False)
    if holder is None:
        return None
    if name.startswith("__") or _spans(holder.home).get(series, "closed") == "closed":
        return UNKNOWN
    found = (is_imported and _module(f"{holder.home}.{name}", series)) or _member(
        holder.home, name, series
    )
    return found and found._replace(is_loaded=found.is_loaded and holder.is_loaded)


def find(path: str, release: Release, is_imported: bool = False) -> Entry | None:
    """What a name that starts with ``paddle`` is. ``is_imported`` prefers modules.

    None means that the release lacks it, provided that another release is known to have it. A name
    that a module only imports for its own use is None in every release.
    """
    return _find(path, release.name if release.name in SERIES else SERIES[0], is_imported)


def has(path: str, release: Release) -> bool:
    """Whether it is known to be there."""
    return find(path, release) not in (None, UNKNOWN)


def is_module_file(path: str, release: Release) -> bool:
    """Whether ``import PATH`` works. A module that is only a member of another will not do."""
    return _module(path, release.name) is not None


@cache
def _by_last_name() -> dict[str, list[str]]:
    """The names that are the same as another, by the last part of that other."""
    found = defaultdict(list)
    for holder in _sections():
        for name, spans in _lines(holder).items():
            texts = (part.split(" ") for part in spans.split("\t") if " = " in part)
            for last in {(words[3:] or [name])[0] for words in texts if words[1] == "="}:
                found[last].append(f"{holder}.{name}")
    return found


def synonyms(path: str, release: Release) -> list[str]:
    """Every name of a function or class, its home first."""
    entry = find(path, release)
    if entry is None or entry.kind not in ("def", "class"):
        return []
    others = _by_last_name().get(entry.home.rpartition(".")[2], [])
    same = (other for other in others if (find(other, release) or UNKNOWN).home == entry.home)
    return [entry.home, *sorted(same, key=lambda other: other.count("."))]


def holders() -> list[str]:
    """The modules and classes of any release."""
    return list(_sections())


def members(holder: str) -> list[str]:
    """Those that it has in any release."""
    return [name for name in _lines(holder) if name]


def namesakes(name: str, release: Release) -> list[str]:
    """The homes of the functions and classes that have this last name."""
    holders = (h for h, lines in _sections().items() if f"\n{name}\t" in lines)
    found = (find(f"{h}.{name}", release) for h in holders if _module(h, release.name))
    return sorted({entry.home for entry in found if entry and entry.kind in ("def", "class")})
