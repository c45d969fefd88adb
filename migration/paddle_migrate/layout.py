"""The indentation of continuation lines, after edits have moved the brackets that they follow."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .analysis.source import STRING_OR_COMMENT
from .patch import Edit, Patched

_TOKEN = re.compile(rf"{STRING_OR_COMMENT.pattern}|[(\[{{)\]}}]|(?:\r\n|\r|\n)[ \t]*", re.DOTALL)
_HANGS = re.compile(r"[ \t]*[#\r\n]")


class Line(NamedTuple):
    start: int
    indent: int
    bracket: tuple[int, int] | None
    """The innermost open bracket: where its line starts, and where it is."""


def lines(code: str) -> Iterator[Line]:
    """Every line but the first, unless it starts inside a string."""
    brackets: list[tuple[int, int]] = []
    start = 0
    for token in _TOKEN.finditer(code):
        first = token.group()[0]
        if first in "([{":
            brackets.append((start, token.start()))
        elif first in ")]}":
            del brackets[-1:]
        elif first in "\r\n":
            start = token.start() + len(token.group().rstrip(" \t"))
            yield Line(start, token.end() - start, brackets[-1] if brackets else None)


def realign(old: str, new: str, patched: Patched) -> Patched:
    """A line that is new or was under its bracket goes there, with the lines that hang from it."""
    aligned = {
        line.start - 1
        for line in lines(old)
        if line.bracket and line.indent == line.bracket[1] - line.bracket[0] + 1
    }
    shifts: dict[int, int] = {}
    edits = []
    for start, indent, bracket in lines(new):
        if bracket is None or new[start : start + indent].strip(" ") or not indent:
            continue
        shift = shifts.get(bracket[0], 0)
        is_new = not patched.is_copied(start - 1)
        if (is_new or patched.backward(start - 1) in aligned) and not _HANGS.match(
            new, bracket[1] + 1
        ):
            shift += bracket[1] - bracket[0] + 1 - indent
        if shift:
            shifts[start] = shift
            edits.append(Edit(start, start + indent, (" " * (indent + shift),)))
    return Patched(patched.text, edits)
