"""A recorded list of parameters, and how it reads a call."""

import ast
from dataclasses import dataclass
from functools import cache

from .index import Entry


@dataclass(frozen=True, eq=False)
class Signature:
    positional: tuple[str, ...]
    defaults: dict[str, str | None]
    """Of every named parameter, as source. None for one that is required."""
    takes_more: bool
    """It has ``*args``."""
    takes_any_keyword: bool

    def knows(self, keyword: str) -> bool:
        return self.takes_any_keyword or keyword in self.defaults

    def takes(self, count: int, keywords: frozenset[str]) -> bool:
        """Whether it has a place for so many arguments by position, and for these keywords."""
        return (
            (self.takes_more or count <= len(self.positional))
            and all(map(self.knows, keywords))
            and keywords.isdisjoint(self.positional[:count])
        )


def spelled_out(call: ast.Call) -> tuple[int, frozenset[str]]:
    """How many arguments go by position, and the keywords, apart from ``*`` and ``**``."""
    count = sum(not isinstance(value, ast.Starred) for value in call.args)
    return count, frozenset(given.arg for given in call.keywords if given.arg)


@cache
def _parsed(takes: str, skipped: int) -> Signature | None:
    try:
        function = ast.parse(f"lambda {takes}: 0", mode="eval").body
    except SyntaxError:
        return None
    assert isinstance(function, ast.Lambda)
    spec = function.args
    if spec.vararg and spec.kwarg and len(spec.args) <= max(skipped, 1):
        return None  # It only passes its arguments on.
    values = [*[None] * (len(spec.args) - len(spec.defaults)), *spec.defaults, *spec.kw_defaults]
    named = list(zip((*spec.args, *spec.kwonlyargs), values, strict=True))[skipped:]
    return Signature(
        tuple(parameter.arg for parameter in spec.args[skipped:]),
        {parameter.arg: ast.unparse(value) if value else None for parameter, value in named},
        spec.vararg is not None,
        spec.kwarg is not None,
    )


def of(entry: Entry | None, is_bound: bool = False) -> Signature | None:
    """None if it is unknown. A method that ``is_bound`` has its first argument already."""
    return None if entry is None or entry.takes is None else _parsed(entry.takes, int(is_bound))
