"""Objects whose attributes are set by a library: named tuples, data classes and namespaces."""

import ast
from collections.abc import Iterator, Sequence

from . import order
from .kind_calls import TermOf, either, exactly, inside
from .kinds import Statement, Symbol
from .names import Names, is_fluid


def of_call(names: Names, call: ast.Call, symbol: Symbol, term_of: TermOf) -> Iterator[Statement]:
    api = names.called(call)
    if api == "collections.namedtuple" and len(call.args) > 1:
        written = [getattr(f, "value", "") for f in getattr(call.args[1], "elts", call.args[1:2])]
        fields = " ".join(f for f in written if isinstance(f, str)).replace(",", " ").split()
        title = "+".join(fields)
        yield symbol, exactly(f"def:{title}")
        yield from _fields(title, fields)
    elif order.path(call.func) == "setattr" and len(call.args) == 3:
        if isinstance(name := getattr(call.args[1], "value", None), str):
            yield from ((sign + name, term_of(call.args[2])) for sign in ".!")
    elif (
        not is_fluid(api) and (api or order.path(call.func) or "").rpartition(".")[2][:1].isupper()
    ):
        # A class may keep its keywords as attributes.
        yield from ((f".{given.arg}", term_of(given.value)) for given in call.keywords)


def of_class(cls: ast.ClassDef) -> Iterator[Statement]:
    declared = (member.target for member in cls.body if isinstance(member, ast.AnnAssign))
    if fields := [target.id for target in declared if isinstance(target, ast.Name)]:
        yield f"{cls.name}:__init__", exactly(f"def:{cls.name}")
        yield from _fields(cls.name, fields)


def _fields(title: str, fields: Sequence[str]) -> Iterator[Statement]:
    for place, name in enumerate(fields):
        value = either(*(("held", f"{title}({slot})") for slot in (place, name, None)))
        yield f".{name}", value
        yield f"{title}()", inside(place, value)
