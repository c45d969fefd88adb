"""The comment that tells a later run which release a file was last migrated to."""

import re

from .releases import RELEASES, Release
from .text.patch import Edit, Patched
from .text.source import Source

_TEXT = "# paddle-migrate: written for Paddle "
_STAMP = re.compile(rf"(?<![^\r\n])[ \t]*{_TEXT}(\d+\.\d+)")


def read(code: str) -> Release | None:
    """The last one counts, as where two files were joined."""
    return RELEASES.get(next(reversed(_STAMP.findall(code)), ""))


def write(source: Source, release: Release) -> Patched:
    """Below the last statement, so that no line moves."""
    edits = [Edit(*old.span(1), (release.name,)) for old in _STAMP.finditer(source.code)]
    if not edits and source.tree.body:
        last = source.tree.body[-1]
        end, gap = source.line_end(last), source.newline * (2 + hasattr(last, "decorator_list"))
        edits = [Edit(end, end, (gap, _TEXT, release.name))]
    return Patched(source.text, edits)
