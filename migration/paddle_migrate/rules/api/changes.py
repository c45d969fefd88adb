"""What one call needs, so that a new signature reads it as an old one did."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ...api.signature import Signature
from . import verdicts


class Change(NamedTuple):
    what: str
    """A message of the rule. The first three come with an edit: named, dropped and default."""
    parameter: str
    detail: str = ""
    value: ast.expr | None = None


def is_same(old: str | None, new: str | None) -> bool:
    """Of two values as source. ``0`` is ``0.0``."""
    with suppress(ValueError):
        return bool(ast.literal_eval(old or "_") == ast.literal_eval(new or "_"))
    return old == new


def needed(name: str, call: ast.Call, old: Signature, new: Signature) -> tuple[Change, ...]:
    stars = [at for at, value in enumerate(call.args) if isinstance(value, ast.Starred)]
    placed = dict(zip(old.positional, call.args[: min(stars, default=None)], strict=False))
    given = placed | {one.arg: one.value for one in call.keywords if one.arg}
    is_open = bool(stars) or any(one.arg is None for one in call.keywords)
    found = [*_positions(placed, len(call.args) > len(placed), old, new)]
    if stars:
        found += _hidden_positions(len(placed), old, new)
    for keyword, value in given.items():
        if keyword not in placed and keyword in old.defaults and not new.knows(keyword):
            found.append(_lost(keyword, value, old, new))
    return (*found, *_omitted(name, given, is_open, old, new))


def _replacement(parameter: str, old: Signature, new: Signature) -> str | None:
    """The new parameter that has its place, if it looks like a new name for it."""
    if parameter in old.positional and parameter not in new.defaults:
        for other in new.positional[old.positional.index(parameter) :][:1]:
            return None if other in old.defaults else other
    return None


def _lost(parameter: str, value: ast.expr, old: Signature, new: Signature) -> Change:
    if (default := old.defaults[parameter]) and is_same(default, ast.unparse(value)):
        return Change("dropped", parameter, value=value)
    other = _replacement(parameter, old, new)
    return Change("replaced", parameter, other) if other else Change("no-argument", parameter)


def _positions(
    placed: dict[str, ast.expr], has_more: bool, old: Signature, new: Signature
) -> Iterator[Change]:
    """Once one argument has a keyword or is dropped, those after it need a keyword too."""
    has_moved = False
    for at, (parameter, value) in enumerate(placed.items()):
        now = new.positional[at] if at < len(new.positional) else None
        if not has_moved and (now == parameter or (parameter, now) in verdicts.SAME_PLACE):
            continue
        if not has_moved and now is None and new.takes_more:
            return
        if not has_moved and (other := _replacement(parameter, old, new)):
            yield Change("lands", parameter, other)
            continue
        has_moved = True
        if has_more:
            yield Change("hidden", parameter)
            return
        is_taken = parameter in new.defaults
        yield (
            Change("named", parameter, "", value) if is_taken else _lost(parameter, value, old, new)
        )


def _hidden_positions(first: int, old: Signature, new: Signature) -> Iterator[Change]:
    """Of those that ``*`` may fill, the first that the target would take for another."""
    pairs = list(zip(old.positional, new.positional, strict=False))[first:]
    moved = (was for was, now in pairs if was not in (now, "name") and was in new.defaults)
    if parameter := next(moved, None):
        yield Change("hidden", parameter)


def _omitted(
    name: str, given: dict[str, ast.expr], is_open: bool, old: Signature, new: Signature
) -> Iterator[Change]:
    filled = {*given, *(_replacement(parameter, old, new) for parameter in given)}
    for parameter, now in new.defaults.items():
        was = old.defaults.get(parameter)
        if parameter in filled:
            continue
        if now is None:
            if not is_open and (was or parameter not in old.defaults):
                yield Change("required", parameter)
        elif was and not is_same(was, now) and verdicts.matters(name, parameter, given):
            is_kept = (name, parameter) in verdicts.KEPT_DEFAULT and not is_open
            yield Change("default" if is_kept else "other-default", parameter, was)
