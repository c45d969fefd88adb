"""Which form of a row fits a call."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from types import CodeType
from typing import Any

from ..analysis import habits, order
from ..analysis.arrays import is_numpy
from ..analysis.signatures import Arguments, is_starred
from ..errors import Unsure
from ..job import Job, once_per_file
from ..releases import Release
from ..text.source import receiver
from . import evidence
from .loader import Form, Row


class Unknown(Exception):
    """A value is decided only when the code runs."""


@cache
def _compiled(expression: ast.expr) -> CodeType:
    return compile(ast.Expression(expression), "<table>", "eval")


@cache
def names_in(expression: ast.expr) -> list[str]:
    nodes = (node for node in ast.walk(expression) if isinstance(node, ast.Name))
    return [node.id for node in sorted(nodes, key=lambda node: node.col_offset)]


def literal(node: ast.AST) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise Unknown from None


@once_per_file
def _file_has(job: Job, pattern: str) -> bool:
    return bool(re.search(pattern, job.source.code))


class Site:
    """A call of a row's API. As a mapping, it is what the row's conditions can read."""

    def __init__(self, job: Job, call: ast.Call, row: Row) -> None:
        row = row if job.releases[-1].is_1x else row.on_2x
        self.job, self.call, self.row = job, call, row
        self.release = job.releases[-1]
        self.given: Arguments = {} if row.takes is None else self._bind()

    def _bind(self) -> Arguments:
        call, row = self.call, self.row
        if is_starred(call):
            raise self.doubt("mapping.starred")
        kept = [value for value in call.args if not self.job.edit.is_dropped(call, value)]
        if row.method and not self.job.names.called(call).startswith("paddle."):
            kept.insert(0, receiver(call))
        if len(kept) > len(row.positional):
            raise self.doubt("mapping.signature")
        found = dict(zip(row.positional, kept, strict=False))
        for given in (k for k in call.keywords if not self.job.edit.is_dropped(call, k.value)):
            if given.arg not in row.defaults or given.arg in found:
                raise self.doubt("mapping.argument", name=str(given.arg))
            found[given.arg] = given.value
        if any(default is None and name not in found for name, default in row.defaults.items()):
            raise self.doubt("mapping.signature")
        return found

    def doubt(self, key: str, **fields: str) -> Unsure:
        if self.row.advice and key != "mapping.starred":
            key = f"mapping.{self.row.advice}"
        return Unsure(key, api=self.row.name, **fields)

    def node(self, name: str) -> ast.expr:
        found = self.given.get(name) or self.row.defaults[name]
        assert found
        return found

    def __getitem__(self, name: str) -> Any:
        if name in self.row.defaults:
            return literal(self.node(name))
        match name:
            case "target":
                return self.job.target
            case "source":
                return self.release
            case "gains":
                return lambda it: getattr(self.job.target, it) and not getattr(self.release, it)
            case "loses":
                return lambda it: getattr(self.release, it) and not getattr(self.job.target, it)
            case "by_position":
                return lambda name: self.given.get(name) in self.call.args
            case "is_whole":
                return lambda name: evidence.is_whole(self.job, self.node(name))
            case "may_be_false":
                return lambda name: evidence.may_be_false(self.job, self.node(name))
            case "passes_gradient":
                return evidence.may_pass_gradient(self.job, self.call, self.given.values())
            case "gives_only_sizes":
                return evidence.gives_only_sizes(self.job, self.call)
            case "shows":
                return lambda name, dtype: evidence.shows(self.job, self.node(name), dtype)
            case "file_has":
                return lambda pattern: _file_has(self.job, pattern)
            case "graph":
                return self.job.modes.at(self.call)
            case "in_layer":
                return self.job.modes.is_in_layer(self.call)
            case "has_one_mode":
                return self.job.module.training.has_one_mode
            case "in_project":
                return not self.job.plan.is_alone
            case "has_unnamed_state":
                return habits.UNNAMED_STATE in self.job.module.habits
            case "has_sequences":
                return habits.HAS_SEQUENCES in self.job.module.habits
            case "is_list":
                return self._is_list
            case "given":
                return self.given.__contains__
            case "is_literal":
                return self._is_literal
            case "is_array":
                return self._is_array
            case "may_be_a_tensor":
                return lambda name: self.job.module.types.may_be(self.node(name))
            case "elements":
                return self._elements
        raise KeyError(name)

    def _is_literal(self, name: str) -> bool:
        try:
            literal(self.node(name))
        except Unknown:
            return False
        return True

    def _is_list(self, name: str) -> bool:
        values = self.job.flow.values(self.node(name))
        return all(isinstance(value, ast.List | ast.Tuple | ast.ListComp) for value in values)

    def _is_array(self, name: str) -> bool:
        return is_numpy(self.job.names, self.job.flow, self.node(name))

    def _elements(self, name: str) -> list[Any]:
        """Of a list that is written out. One whose value the file does not fix is ``...``."""
        listed = self.node(name)
        if not isinstance(listed, ast.List | ast.Tuple):
            raise Unknown
        if any(isinstance(item, ast.Starred) for item in listed.elts):
            raise Unknown
        found = []
        for item in listed.elts:
            values = self.job.flow.values(item) if name in self.given else [item]
            try:
                found.append(literal(values[0]) if len(values) == 1 else ...)
            except Unknown:
                found.append(...)
        return found

    def evaluate(self, expression: ast.expr) -> Any:
        """The expression comes from our tables; the user's code gives it literals only."""
        try:
            return eval(_compiled(expression), {}, self)  # type: ignore[arg-type]
        except (TypeError, IndexError):
            raise Unknown from None

    def _holding(self, forms: tuple[Form, ...], release: Release) -> Iterator[Form]:
        for form in forms:
            self.release = release
            try:
                holds = self.evaluate(form.condition)
            except Unknown:
                holds = False
            self.release = self.job.releases[-1]
            if holds:
                yield form

    @property
    def _releases(self) -> tuple[Release, ...]:
        """The latest first. Code of 1.x is read as the latest that it may have run on."""
        return self.job.releases[-1:] if self.release.is_1x else self.job.releases[::-1]

    @cached_property
    def choices(self) -> list[Form | None]:
        """The first form that fits on each possible release. That of most releases comes first."""
        fitting = (
            (f for f in self._holding(self.row.forms, release) if not any(self._obstacles(f)))
            for release in self._releases
        )
        return [form for form, _ in Counter(next(forms, None) for forms in fitting).most_common()]

    def reviews(self) -> list[Form]:
        every = (r for release in self._releases for r in self._holding(self.row.reviews, release))
        return list(dict.fromkeys(every))

    def wanted(self) -> list[Form]:
        """Those whose conditions hold, whether they fit the arguments or not."""
        return list(self._holding(self.row.forms, self.release))

    def form(self) -> Form:
        if found := self.choices[0]:
            return found
        obstacle = next((name for form in self.wanted()[-1:] for name in self._obstacles(form)), "")
        asked = (name for form in self.row.forms for name in names_in(form.condition))
        name = obstacle or next((name for name in asked if name in self.given), "")
        raise self.doubt("mapping.argument" if name else "mapping.signature", name=name)

    def _obstacles(self, form: Form) -> Iterator[str]:
        """The arguments that the form would lose, evaluate twice, or evaluate out of turn."""
        if form.is_name:
            return
        used = names_in(form.template)
        accounted = {*used, *names_in(form.condition), *self.row.ignore, "act"}
        for name, value in self.given.items():
            default = self.row.defaults[name]
            if name not in accounted and not (default and ast.dump(default) == ast.dump(value)):
                yield name
            if used.count(name) > 1 and self.calls_in(value):
                yield name

    def calls_in(self, value: ast.expr) -> list[ast.Call]:
        calls = (node for node in ast.walk(value) if isinstance(node, ast.Call))
        return [call for call in calls if not order.is_plain_call(call)]
