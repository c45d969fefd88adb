"""Showing a place in the user's code."""

import linecache
from collections.abc import Iterator
from pathlib import Path

from .messages import say
from .reasons import Place

_LONGEST_LINE = 160
_CALLERS_SHOWN = 2


def split(at: str) -> tuple[str, int]:
    """The file, from the current folder if it lies there, and the line."""
    file, _, line = at.rpartition(":")
    path, folder = Path(file), Path.cwd()
    return str(path.relative_to(folder) if path.is_relative_to(folder) else path), int(line)


def short(at: str) -> str:
    return "{}:{}".format(*split(at))


def code(at: str) -> str:
    text = linecache.getline(*split(at)).strip()
    return text if len(text) <= _LONGEST_LINE else text[:_LONGEST_LINE] + "…"


def described(place: Place) -> str:
    name = (
        f"{place.name} ({place.layer})" if place.layer and place.layer != place.name else place.name
    )
    return " ".join(filter(None, [*map(short, place.at[:1]), name]))


def details(place: Place, language: str) -> Iterator[str]:
    """The text of its line, of the line that made its layer, and its callers."""
    if place.at:
        yield f"| {code(place.at[0])}"
    if place.made and place.made[:1] != place.at[:1]:
        yield say("made", place=short(place.made[0])).text(language)
        yield f"| {code(place.made[0])}"
    for at in place.at[1 : 1 + _CALLERS_SHOWN]:
        yield say("caller", place=short(at)).text(language)
