"""Which values may be tensors, and of what type, across all the files of a project.

Each file gives statements of the form "this symbol may hold that term" (see ``kind_terms``).
Solving them only ever adds possibilities, so a rule that acts on one must be right for any value.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

Place = int | str | None
"""An index or a key. None is any."""
Kind = tuple[tuple[Place, ...], str]
"""Where a value is in the containers around it, outermost first, and what it is."""
Kinds = frozenset[Kind]
Symbol = int | str
"""A number stands for a variable or a call of one file. A name is the same in all files."""
Term = tuple[Any, ...]
"""The name of a method of ``Solver``, and its arguments. The empty term holds nothing."""
Statement = tuple[Symbol, Term]

INTEGERS = frozenset({"int32", "int64", "untyped"})
"""An untyped tensor is one whose type the code does not show."""
STATE = "state"
"""A parameter, a tensor that is changed in place, or what may share memory with one."""
TENSORS = INTEGERS | {"float32", "float64", "bool", STATE}
FETCHED = "fetched"
"""An array that was read from a tensor."""
ARRAY = "array"
"""Anything that NumPy made."""
REFILLED = "refilled"
"""An array that is changed in place after it was passed on."""
UNFOLLOWED = "passed to unknown code"
"""A symbol for the tensors and fetched arrays that a callback may therefore be given."""
PADDLE_2 = "written for Paddle 2"
"""A symbol that holds itself if the project was."""
NOTHING: Kinds = frozenset()
_DEEPEST, _MOST = 3, 48


def one(*bases: str) -> Kinds:
    return frozenset(((), base) for base in bases)


def of_release(is_2x: bool) -> dict[str, Kinds]:
    return {PADDLE_2: one(PADDLE_2)} if is_2x else {}


def bases(kinds: Kinds) -> set[str]:
    """What the value itself may be, apart from what it holds."""
    return {base for path, base in kinds if not path}


def _anywhere(kinds: Iterable[Kind]) -> Kinds:
    return frozenset(((None, *path[1:]) if path else (), base) for path, base in kinds)


class Solver:
    def __init__(self, files: Sequence[Sequence[Statement]], known: Mapping[str, Kinds]) -> None:
        self._held: dict[object, Kinds] = dict(known.items())
        self._readers: dict[object, dict[int, None]] = defaultdict(dict)
        self._statements = [(file, *s) for file, listed in enumerate(files) for s in listed]
        self._read: list[set[str]] = [set() for _ in files]
        self._file, self._current, self._settled = 0, -1, set[int]()
        self._starved: dict[int, None] = {}
        self._pending = dict.fromkeys(range(len(self._statements)))
        self._run()
        # What nothing flows into by now comes from code that we cannot follow.
        for index in sorted(self._starved):
            self._settled.add(index)
            self._pending[index] = None
            self._run()
        self._current = -1

    def _run(self) -> None:
        while self._pending:
            batch, self._pending = sorted(self._pending), {}
            for self._current in batch:
                self._pending.pop(self._current, None)
                self._file, symbol, term = self._statements[self._current]
                self._add(symbol, self.value(term))

    def known_to(self, file: int, asked: set[str]) -> dict[str, Kinds]:
        """All that a file needs in order to solve its own statements, and to answer for these."""
        return {name: self._held[name] for name in self._read[file] | asked if name in self._held}

    def value(self, term: Term) -> Kinds:
        found: Kinds = getattr(self, term[0])(*term[1:]) if term else NOTHING
        return found

    def _key(self, symbol: Symbol) -> object:
        return symbol if isinstance(symbol, str) else (self._file, symbol)

    def _add(self, symbol: Symbol, kinds: Kinds) -> None:
        key = self._key(symbol)
        held = self._held.get(key, NOTHING)
        if len(held) > _MOST:
            # A name that very many share would make the work quadratic. Its tensors still count.
            kinds = frozenset(((None,) * len(p), base) for p, base in kinds if ":" not in base)
        if not kinds <= held and self._current >= 0:
            self._held[key] = held | kinds
            self._pending.update(self._readers[key])

    def exactly(self, kinds: Kinds) -> Kinds:
        return kinds

    def held(self, symbol: Symbol) -> Kinds:
        key = self._key(symbol)
        self._readers[key][self._current] = None
        if isinstance(symbol, str):
            self._read[self._file].add(symbol)
        return self._held.get(key, NOTHING)

    def either(self, *terms: Term) -> Kinds:
        return NOTHING.union(*map(self.value, terms))

    def inside(self, place: Place, term: Term) -> Kinds:
        kinds = self.value(term)
        return frozenset(((place, *path), base) for path, base in kinds if len(path) < _DEEPEST)

    def element(self, place: Place, term: Term) -> Kinds:
        found: set[Kind] = set()
        for path, base in self.value(term):
            if path and (place is None or path[0] in (None, place)):
                found.add((path[1:], base))
            elif not path and (
                base in TENSORS or base in (ARRAY, REFILLED) or (base == FETCHED and place != 0)
            ):
                found.add((path, base))  # `[0]` of a fetched array is how a loss was read.
            elif not path and base in ("layer", "sequential"):
                found.add((path, "layer"))
            elif not path and base == "loader":
                found.add(((None,), "untyped"))
            elif not path and base.startswith("object:"):
                found |= self.held(f"{base[7:]}.__getitem__()")
                found |= self._iterated(base[7:])
        return frozenset(found)

    def _iterated(self, cls: str) -> Kinds:
        """``__iter__`` may return an object of this very class, so only its next counts."""
        given = self.held(f"{cls}.__iter__()")
        objects = {base for base in bases(given) if base.startswith("object:")}
        items = self.element(None, ("exactly", given - one(*objects)))
        return items.union(*(self.held(f"{base[7:]}.__next__()") for base in sorted(objects)))

    def moved(self, term: Term) -> Kinds:
        """The same elements, in any order."""
        return _anywhere(self.value(term))

    def computed(self, *terms: Term) -> Kinds:
        """By an operator, which also joins lists."""
        return _anywhere(
            (path, "float32" if base == STATE and not path else base)
            for path, base in self.either(*terms)
            if path or base in TENSORS or base in (ARRAY, FETCHED)
        )

    def among(self, wanted: frozenset[str], term: Term) -> Kinds:
        """Those of these kinds that it is or holds."""
        return one(*(base for _, base in self.value(term) if base in wanted))

    def given(self, wanted: frozenset[str], term: Term, result: Term) -> Kinds:
        return self.value(result) if bases(self.value(term)) & wanted else NOTHING

    def otherwise(self, term: Term, fallback: Term) -> Kinds:
        if found := self.value(term):
            return found
        self._starved[self._current] = None
        return self.value(fallback) if self._current in self._settled else NOTHING

    def call(self, callee: Term, *arguments: tuple[Place, Term]) -> Kinds:
        """Arguments go to the symbols `function(0)` or `function(name)`."""
        passed = [(slot, self.value(term)) for slot, term in arguments]
        callees, found = bases(self.value(callee)), set[Kind]()
        for base in sorted(callees):
            role, _, name = base.partition(":")
            method = {"class": "__init__", "object": "__call__"}.get(role)
            functions = bases(self.held(f"{name}:{method}")) if method else {base}
            for function in (f[4:] for f in functions if f.startswith("def:")):
                for slot, kinds in passed:
                    self._add(f"{function}({slot})", kinds)
                    self._add(f"{function}({'**' if isinstance(slot, str) else '*'})", kinds)
                found |= self.held(f"{function}()")
            if role == "class":
                found.add(((), f"object:{name}"))
            elif role in ("layer", "sequential", "loader"):
                found.add(((), "loader" if role == "loader" else "float32"))
            elif role == "recurrent":
                found |= {((None,), "float32"), ((1, None), "float32")}
            elif role == "object" and not functions:
                found.add(((), "float32"))
        given = {base for _, kinds in passed for base in bases(kinds) & TENSORS} - {STATE}
        if not callees and (lost := given | {b for _, k in passed for b in bases(k) & {FETCHED}}):
            self._add(UNFOLLOWED, self.otherwise((), ("exactly", one(*lost))))
        if not callees and any(bases(kinds) & TENSORS for _, kinds in passed):
            # Unknown code gives tensors like those that it is given, or a list of them.
            guess = {(path, base) for path in ((), (None,)) for base in (*given, "float32")}
            return self.otherwise((), ("exactly", frozenset(guess)))
        return frozenset(found)
