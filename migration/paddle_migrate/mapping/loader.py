"""The mapping from fluid's names to today's, read from ``tables/``.

docs/contributing.md describes the format.
"""

import ast
import tomllib
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

from . import vocabulary

# 2.0 has some of Paddle's internals under fluid alone. By this path they need no import, and a
# second run does not take them for names that are still to be migrated.
FLUID_ON_2_0 = "paddle.framework.io.fluid"


@dataclass(frozen=True)
class Form:
    """One way to write a call, and when it applies."""

    new: str
    when: str = "True"
    note: str | None = None

    @cached_property
    def template(self) -> ast.expr:
        return ast.parse(self.new, mode="eval").body

    @cached_property
    def condition(self) -> ast.expr:
        return ast.parse(self.when, mode="eval").body

    @property
    def message(self) -> str:
        """The key of its note, which is one of the tables' unless it names its rule."""
        return self.note if self.note and "." in self.note else f"mapping.{self.note}"

    @property
    def is_for_2x(self) -> bool:
        return self.when.startswith("not source.is_1x")

    @cached_property
    def is_name(self) -> bool:
        """Whether it is a dotted name, so that the arguments stay as they are written."""
        return all(part.isidentifier() for part in self.new.split("."))


@dataclass(frozen=True, eq=False)
class Row:
    name: str
    forms: tuple[Form, ...]
    examples: tuple[str, ...] = ()
    takes: str | None = None
    takes_2x: str | None = None
    examples_2x: tuple[str, ...] = ()
    reviews: tuple[Form, ...] = ()
    """Each has a condition and a note, and no new code."""
    method: bool = False
    also: tuple[str, ...] = ()
    always: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    converts: dict[str, str] = field(default_factory=dict)
    """Parameters that must now be a "number", "sizes", a "shape" that is a list, or "nonzero"."""
    cls: str | None = None
    base: str | None = None
    advice: str | None = None
    scalar: str | None = None
    lod: str | None = None
    """What fluid did with the input's LoD, if the form does not: "kept", "by-row" or "dropped"."""
    old_ir: bool = False
    makes_parameters: bool = False
    not_run: tuple[str, ...] = ()
    changes: tuple[str, ...] = ()
    """Of "names" and "keys": what differs by design in the variables that it creates."""

    @property
    def is_fluid(self) -> bool:
        """Otherwise it is a name that Paddle still has, and that changed after 2.0."""
        return self.name.startswith("fluid.")

    @cached_property
    def on_2x(self) -> "Row":
        """The same, with the parameters that it had on 2.x."""
        if self.takes_2x is None:
            return self
        return replace(self, takes=self.takes_2x, takes_2x=None, ignore=(*self.ignore, "name"))

    @cached_property
    def _signature(self) -> ast.arguments:
        function = ast.parse(f"lambda {self.takes or ''}: 0", mode="eval").body
        assert isinstance(function, ast.Lambda)
        return function.args

    @cached_property
    def scalar_condition(self) -> ast.expr:
        return ast.parse(self.scalar or "False", mode="eval").body

    @cached_property
    def positional(self) -> list[str]:
        return [parameter.arg for parameter in self._signature.args]

    @cached_property
    def defaults(self) -> dict[str, ast.expr | None]:
        """Of every parameter. None for one that is required."""
        spec = self._signature
        values = [*[None] * (len(spec.args) - len(spec.defaults)), *spec.defaults]
        names = [parameter.arg for parameter in (*spec.args, *spec.kwonlyargs)]
        return dict(zip(names, (*values, *spec.kw_defaults), strict=True))


@dataclass(frozen=True, eq=False)
class Table:
    subject: str
    title: dict[str, str]
    order: int
    rows: tuple[Row, ...]
    notes: dict[str, dict[str, str]] = field(default_factory=dict)


def _full(name: str) -> str:
    return name if name.startswith("paddle.") else f"fluid.{name}"


def _row(name: str, data: dict[str, Any]) -> Row:
    listed = data.pop("forms", [])
    if "new" in data:
        listed.append({"new": data.pop("new"), "note": data.pop("note", None)})
    if path := data.pop("in_fluid", None):
        listed.insert(0, {"when": "target.has_fluid", "new": f"{FLUID_ON_2_0}.{path}"})
    values: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in data.items()}
    values["also"] = tuple(map(_full, data.get("also", ())))
    values["reviews"] = tuple(Form("", **review) for review in data.get("reviews", ()))
    row = Row(_full(name), tuple(Form(**form) for form in listed), **values)
    if not (row.forms or row.reviews):
        raise ValueError(f"the row {row.name} has no form")
    parameters = {*row.defaults, *row.on_2x.defaults}
    for condition in (row.scalar_condition, *(f.condition for f in (*row.forms, *row.reviews))):
        vocabulary.check(row.name, condition, parameters)
    for form in row.forms:
        vocabulary.check(row.name, form.template, parameters, is_template=True)
    for parameter, kind in row.converts.items():
        converted = ast.parse(f"as_{kind}({parameter})", mode="eval").body
        vocabulary.check(row.name, converted, row.defaults, is_template=True)
    return row


@cache
def tables() -> tuple[Table, ...]:
    found = []
    for path in (files("paddle_migrate.mapping") / "tables").iterdir():
        if path.name.endswith(".toml"):
            data = tomllib.loads(path.read_text("utf-8"))
            listed = tuple(_row(name, row) for name, row in data.pop("rows").items())
            found.append(Table(path.name.removesuffix(".toml"), rows=listed, **data))
    return tuple(sorted(found, key=lambda table: (table.order, table.subject)))


@cache
def rows() -> dict[str, Row]:
    every = (row for table in tables() for row in table.rows)
    return {name: row for row in every for name in (row.name, *row.also)}
