"""What the names and keywords that a file uses show about its release."""

import ast
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from ..analysis.names import Names, is_fluid
from ..releases import RELEASES, SOURCES, Release
from ..text.source import Source
from . import index, signature

_EVERY = frozenset(RELEASES.values())
_1X = frozenset(release for release in _EVERY if release.is_1x)
Use = tuple[str, ast.Call | None]
"""A name in full, and its call."""


def in_full(name: str) -> str:
    return f"paddle.{name}" if is_fluid(name) else name


@cache
def _having(path: str) -> frozenset[Release]:
    """The 1.x releases count as one, since the rules have finer signs for them."""
    found = frozenset(release for release in _EVERY if index.find(path, release))
    if not any(index.has(path, release) for release in found):
        outer = path.rpartition(".")[0]
        return _having(outer) if outer else _EVERY
    return found | _1X if found & _1X else found


@cache
def _taking(path: str, count: int, keywords: frozenset[str]) -> frozenset[Release]:
    """Those without a known signature take anything, unless no known signature takes this."""
    declared = {release: signature.of(index.find(path, release)) for release in _EVERY}
    if not any(one and one.takes(count, keywords) for one in declared.values()):
        return _EVERY
    return frozenset(r for r, one in declared.items() if not one or one.takes(count, keywords))


def uses(
    source: Source, names: Names, is_guarded: Callable[[Source, ast.AST], bool]
) -> Iterator[Use]:
    """Leaves out what may not run, and what the file itself puts into Paddle."""
    named = [(node, in_full(names.dotted(node) or "")) for node, _ in names.references]
    own = {path for node, path in named if isinstance(getattr(node, "ctx", None), ast.Store)}
    for node, path in named:
        if path not in own and not is_guarded(source, node):
            call = source.parent[node]
            yield path, call if isinstance(call, ast.Call) and call.func is node else None
    for alias in source.all(ast.alias):
        path = in_full(names.written(alias).removesuffix(".*"))
        if path.startswith("paddle.") and not is_guarded(source, alias):
            yield path, None


def narrowed(releases: set[Release], used: Iterable[Use]) -> set[Release]:
    """Those that have every name, and take the arguments of its calls.

    Signs that contradict each other show nothing. Nor do those of 3.x alone: it has many aliases,
    such as ``Conv2d``, that are slips in older code, or that a project adds to Paddle itself.
    """
    found = set(releases)
    for path, call in used:
        found &= _having(path)
        if call:
            found &= _taking(path, *signature.spelled_out(call))
    return releases if found.isdisjoint(SOURCES.values()) else found
