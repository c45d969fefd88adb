"""A small summary of one file, from which the project is linked without parsing it again."""

import ast
import re
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ..analysis import clip_routes, habits, references, release, units
from ..analysis.bindings import bound_name
from ..analysis.flow import Flow
from ..analysis.kind_terms import Terms
from ..analysis.kinds import Statement
from ..analysis.names import Names, is_fluid
from ..text.source import Function, Source
from ..training import outline
from ..training.events import Outline
from . import search_path

CONCERNS_US = re.compile(r"fluid|paddle|grad_clip|sync_batch_norm|ClipBy|set_gradient_clip")
ALL, FOLDER = "@*", "@/"
"""References to every name of the file, and to every module beside and below it."""
_DYNAMIC = {
    **dict.fromkeys(("globals", "eval", "sys.modules"), ALL),
    **dict.fromkeys(("__import__", "importlib.import_module", "importlib.util"), FOLDER),
    **dict.fromkeys(("pkgutil.iter_modules", "runpy.run_path", "imp.load_source"), FOLDER),
}
_RUNS = (ast.For, ast.While, ast.With)
_HOOKLESS = ("fluid.dygraph.Layer", "paddle.nn.Layer", "abc.ABC")


class Import(NamedTuple):
    name: str
    """In full, with the dots of a relative import, and with the name that ``from`` takes."""
    unit: str
    conditions: int


@dataclass
class Unit:
    """See ``analysis.units``. Each name comes with its cost: how unsure it is that it runs."""

    references: dict[str, int] = field(default_factory=dict)
    """Dotted names: imported ones in full, ``@name`` of this file, ``*name`` if unbound."""
    attributes: dict[str, int] = field(default_factory=dict)
    """The names under which it may call a method."""


@dataclass
class Summary:
    path: str
    imports: list[Import] = field(default_factory=list)
    names: dict[str, str | None] = field(default_factory=dict)
    """The module's variables, with the dotted name of each that is an import or an alias."""
    listed: list[str] | None = None
    """``__all__``."""
    idle: list[str] = field(default_factory=list)
    """Its imports from fluid that it never uses."""
    units: dict[str, Unit] = field(default_factory=dict)
    classes: dict[str, list[str]] = field(default_factory=dict)
    """The methods of each."""
    hooks: set[str] = field(default_factory=set)
    """The methods that Python or a library may call."""
    bases: set[str] = field(default_factory=set)
    search_path: list[str] = field(default_factory=list)
    has_main: bool = False
    acts: bool = False
    """Whether its body does more than import, define and assign."""
    concerns_us: bool = False
    has_fluid: bool = False
    signs: release.Signs = field(default_factory=release.Signs)
    habits: frozenset[str] = frozenset()
    routes: clip_routes.Routes = field(default_factory=clip_routes.Routes)
    outline: Outline = field(default_factory=Outline)
    statements: list[Statement] = field(default_factory=list)
    """Where its tensors go."""
    asked: set[str] = field(default_factory=set)

    @cached_property
    def stars(self) -> list[Import]:
        return [load for load in self.imports if load.name.endswith("*")]


def summarize(source: Source, path: str) -> Summary:
    names = Names(source)
    flow, body = Flow(source, names), source.tree.body
    summary = Summary(path, search_path=search_path.additions(source, names, flow, path))
    found: dict[str, Unit] = defaultdict(Unit, {units.BODY: Unit()})
    for alias in source.all(ast.alias):
        unit, conditions = units.place(source, alias)
        summary.imports.append(Import(names.imported(alias), unit, conditions))
        if is_fluid(names.imported(alias)) and alias not in names.used:
            summary.idle.append(bound_name(alias))
    summary.names = references.variables(names)
    _read_references(source, names, found)
    _read_definitions(source, names, summary, found)
    summary.units, summary.listed = dict(found), names.listed
    summary.has_main = any(map(units.is_main_guard, body))
    summary.acts = any(
        isinstance(s, _RUNS) or (isinstance(s, ast.Expr) and isinstance(s.value, ast.Call))
        for s in body
    )
    summary.concerns_us = bool(CONCERNS_US.search(source.text))
    summary.has_fluid = summary.concerns_us and names.has_fluid
    summary.signs = release.signs(source, names, flow)
    summary.habits = habits.habits(source, names, flow)
    summary.routes = clip_routes.routes(source, names, flow)
    summary.outline = outline.read(source, names, flow)
    terms = Terms(source, names, flow)
    summary.statements, summary.asked = terms.statements(), terms.names()
    return summary


def _read_references(source: Source, names: Names, found: dict[str, Unit]) -> None:
    places: dict[ast.AST, tuple[Unit, int]] = {}

    def place(node: ast.AST) -> tuple[Unit, int]:
        # A statement's parts share its place, unless they are in the head of a definition.
        key = source.statement(node)
        if key not in places:
            unit, conditions = units.place(source, key)
            places[key] = found[unit], conditions
        return places[key]

    for name in source.all(ast.Name):
        for node, dotted in references.of(source, names, name):
            unit, cost = place(node)
            cost += getattr(source.parent[node], "func", None) is not node
            dotted = _DYNAMIC.get(".".join(dotted.lstrip("*").split(".")[:2]), dotted)
            unit.references[dotted] = min(cost, unit.references.get(dotted, cost))
    for attribute in source.all(ast.Attribute):
        unit, cost = place(attribute)
        unit.attributes[attribute.attr] = min(cost, unit.attributes.get(attribute.attr, cost))


def _read_definitions(
    source: Source, names: Names, summary: Summary, found: dict[str, Unit]
) -> None:
    is_reflective = "getattr(self" in source.code
    for node in (*source.functions, *source.all(ast.ClassDef)):
        if source.scope(node) is not source.tree:
            continue
        unit = found[node.name]
        if not all(_is_of_library(names, decorator) for decorator in node.decorator_list):
            found[units.BODY].references.setdefault(f"@{node.name}", 2)  # It may be a registry.
        if isinstance(node, ast.ClassDef):
            heads = (n for base in node.bases for n in ast.walk(base) if isinstance(n, ast.Name))
            bases = {dotted for head in heads for _, dotted in references.of(source, names, head)}
            unit.references |= dict.fromkeys(bases, 0)
            summary.bases |= bases
            foreign = [b for b in node.bases if _is_of_library(names, b)]
            has_hooks = is_reflective or any(names.api(b) not in _HOOKLESS for b in foreign)
            members = [m for m in node.body if isinstance(m, Function | ast.ClassDef)]
            summary.classes[node.name] = [member.name for member in members]
            summary.hooks |= {
                f"{node.name}.{member.name}"
                for member in members
                if has_hooks or member.name == "forward" or member.name.endswith("__")
            }


def _is_of_library(names: Names, node: ast.expr) -> bool:
    root = (names.api(getattr(node, "func", node)) or "").partition(".")[0]
    return root in ("fluid", "paddle") or root in sys.stdlib_module_names
