"""One rule's work on one file, and the value that it ends in."""

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any, NamedTuple, TypeVar

from . import helpers
from .errors import Unsure
from .helpers import Helper
from .module import Module
from .releases import Releases
from .text.editor import Editor, Entry

_A = TypeVar("_A")
_R = TypeVar("_R")


class Note(NamedTuple):
    key: str
    node: ast.AST
    fields: dict[str, str]


@dataclass(frozen=True)
class Changes:
    edits: tuple[Entry, ...]
    notes: tuple[Note, ...]
    helpers: tuple[Helper, ...]
    claimed: frozenset[ast.AST]
    """The calls that it rewrites in a way of its own, which the tables must leave."""
    discarded: frozenset[ast.AST]
    """The code that goes, so that nothing in it needs a rewrite or a finding."""


Rule = Callable[[Module], Changes]


def rule(*reads: Rule) -> Callable[[Callable[["Job"], None]], Rule]:
    """Makes a function of the module alone. It sees the changes of the rules that it ``reads``."""

    def decorate(work: Callable[[Job], None]) -> Rule:
        def changes(module: Module) -> Changes:
            job = Job(module, [other(module) for other in reads])
            work(job)
            return job.changes()

        def fix(module: Module) -> Changes:
            return module.remembered(work, lambda: changes(module))

        fix.__module__ = work.__module__
        return fix

    return decorate


class Job:
    def __init__(self, module: Module, others: Sequence[Changes] = ()) -> None:
        self.module, self._others = module, others
        self.source, self.plan, self.target = module.source, module.plan, module.target
        self.names, self.flow, self.modes = module.names, module.flow, module.modes
        self.network, self.optimizers = module.network, module.optimizers
        self.arguments, self.gains = module.arguments, module.gains
        self.is_old, self.is_1x, self.is_2x = module.is_old, module.is_1x, module.is_2x
        self.edit = Editor(self.source, [entry for other in others for entry in other.edits])
        self.notes: list[Note] = []
        # Dictionaries, as sets that can be rolled back.
        self._helpers: dict[Helper, None] = {}
        self._claimed: dict[ast.AST, None] = {}
        self._discarded: dict[ast.AST, None] = {}
        self._variables: dict[tuple[ast.AST, str, int], None] = {}
        self._counts: dict[tuple[ast.AST, str], int] = {}

    def changes(self) -> Changes:
        sets = frozenset(self._claimed), frozenset(self._discarded)
        return Changes(tuple(self.edit.log), tuple(self.notes), tuple(self._helpers), *sets)

    @property
    def releases(self) -> Releases:
        return self.module.releases

    def is_18(self) -> bool:
        """For the places where 1.8 and the releases before it do different things."""
        if len({release.optimizers_take_a_clip for release in self.releases}) > 1:
            raise Unsure("source-release.unclear", releases=self.module.listed)
        return self.releases[0].optimizers_take_a_clip

    def report(self, node: ast.AST, key: str, **fields: str) -> None:
        self.notes.append(Note(key, node, fields))

    def claim(self, call: ast.AST) -> None:
        self._claimed[call] = None

    def is_claimed(self, call: ast.AST) -> bool:
        return call in self._claimed or any(call in other.claimed for other in self._others)

    def discard(self, node: ast.AST) -> None:
        self._discarded[node] = None

    def is_discarded(self, node: ast.AST) -> bool:
        sets = [s for s in (self._discarded, *(other.discarded for other in self._others)) if s]
        around = (node, *self.source.ancestors(node)) if sets else ()
        return any(outer in gone for outer in around for gone in sets)

    def fresh_name(self, wanted: str, at: ast.AST) -> str:
        """A variable name that the scope around a node does not use yet."""
        scope = self.source.scope(at)
        count = self._counts.get((scope, wanted), 1)
        count = count if (scope, wanted, count) in self._variables else 1
        while True:
            name = wanted if count == 1 else f"{wanted}_{count}"
            taken = name in _unbound_names(self, scope) or self.names.bindings(name, at)
            if not taken and (scope, wanted, count) not in self._variables:
                self._variables[scope, wanted, count] = None
                self._counts[scope, wanted] = count
                return name
            count += 1

    def helper(self, name: str, code: str | None = None) -> str:
        """The name under which the file may use a helper: one of ``runtime/``, or this code."""
        self._helpers[Helper(name, code) if code else helpers.named(name)] = None
        return self.module.spelling(name)

    @contextmanager
    def atomic(self) -> Iterator[None]:
        """Undo all that the block did if it turns out unsure."""
        logs: list[dict[Any, None]] = [self.edit.log, self._helpers, self._variables]
        logs += self._claimed, self._discarded
        sizes, notes = list(map(len, logs)), len(self.notes)
        try:
            yield
        except Unsure:
            del self.notes[notes:]
            for log, size in zip(logs, sizes, strict=True):
                while len(log) > size:
                    log.popitem()
            raise

    @contextmanager
    def attempt(self, *sites: ast.AST) -> Iterator[None]:
        """Rewrite these sites wholly, or leave them and report why."""
        try:
            with self.atomic():
                yield
        except Unsure as doubt:
            for site in sites:
                self.report(site, doubt.message, **doubt.fields)


def once_per_file(function: Callable[[Job, _A], _R]) -> Callable[[Job, _A], _R]:
    """For a question about the code that every site asks, and that takes a search to answer."""

    @wraps(function)
    def remembered(job: Job, argument: _A) -> _R:
        return job.module.remembered((function, argument), lambda: function(job, argument))

    return remembered


@once_per_file
def _unbound_names(job: Job, scope: ast.AST) -> set[str]:
    names = (node for node in ast.walk(scope) if isinstance(node, ast.Name))
    return {name.id for name in names if not job.names.bindings(name.id, name)}
