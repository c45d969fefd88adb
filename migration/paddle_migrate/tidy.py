"""The last pass over a rewritten text: its imports, its stand-ins and its helpers."""

import ast
import builtins
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from . import helpers, imports, remains
from .analysis import order
from .analysis.names import Names
from .catalog import message
from .errors import fault
from .helpers import Helper
from .job import Changes
from .leftovers import Leftovers
from .module import Module
from .text.editor import Editor
from .text.patch import Patched
from .text.source import Source


class Tidied(NamedTuple):
    patched: Patched
    remaining: list[tuple[str, str, ast.AST]]
    helpers: tuple[Helper, ...]
    """Those that the project's module must have for this file."""


def tidy(
    module: Module, source: Source, is_new: Callable[[int], bool], changes: Sequence[Changes]
) -> Tidied:
    made = {helper.name: helper for change in changes for helper in change.helpers}
    edit, compat, links = Editor(source), module.plan.compat, module.names.links
    spelled = {module.spelling(name): name for name in made}
    wanted = {*helpers.MODULES, *spelled, *([compat.name] if compat else ())}
    # These are still unbound, and yet do not come from a star import of fluid.
    links = replace(links, starred=links.starred | wanted)
    names = module.names if source is module.source else Names(source, links)
    left = Leftovers(module, source, names, edit)
    remaining = list(remains.remaining(source, names, left))
    stand_ins = left.settle()
    _check_names(module, source, names, wanted)
    uses = list(stand_ins.uses)
    for node in source.all(ast.Name):
        if node.id in wanted and is_new(source.start(node)):
            whole = order.path(source.parent[node]) or ""
            uses.append((spelled.get(whole) or spelled.get(node.id, node.id), node))
    needs = [use for use in uses if use[0] in helpers.MODULES]
    calls = [use for use in uses if use[0] not in helpers.MODULES]
    if not calls and not stand_ins.lines:
        imports.Importer(module, source, names, edit, left.spent).provide(needs)
        return Tidied(edit.apply(), remaining, ())

    below = imports.below_imports(source, [n for _, n in uses] + [n for n, _ in names.references])
    calls += [("Removed", below)] * bool(stand_ins.lines)
    used = {name: made.get(name) or helpers.named(name) for name, _ in calls}
    if "Removed" in used:
        used[helpers.ADVICE] = helpers.advice(dict(_advice(module, changes, names, remaining)))
    needed, blocks = helpers.with_needs(sorted(used), made | used), []
    if compat:
        needs += ((compat.name, node) for _, node in calls)
    else:
        blocks = imports.definitions(module, needed)
        modules = {name for helper in needed for name in helper.reads if name in helpers.MODULES}
        needs += ((name, below) for name in sorted(modules))
    imports.Importer(module, source, names, edit, left.spent).provide(needs)
    edit.define(below, [*blocks, *["\n".join(stand_ins.lines)] * bool(stand_ins.lines)])
    return Tidied(edit.apply(), remaining, tuple(needed) if compat else ())


def _advice(
    module: Module,
    changes: Sequence[Changes],
    names: Names,
    remaining: Iterable[tuple[str, str, ast.AST]],
) -> Iterable[tuple[str, str]]:
    """By each name as it is spelled, which is all that its stand-in knows."""
    causes = {
        module.names.api(node) or module.names.called(node): message(key)
        .text["en"]
        .format(**fields)
        for change in changes
        for key, node, fields in change.notes
        if message(key).kind == "manual"
    }
    for key, api, node in remaining:
        if not key.startswith("fluid-remains."):
            yield names.dotted(node) or api, message(key).text["en"].format(name=api)
        elif api in causes:
            yield names.dotted(node) or api, causes[api]


def _check_names(module: Module, source: Source, names: Names, provided: set[str]) -> None:
    if source is not module.source:
        lost = _undefined(names, source) - provided
        if lost and (lost := lost - _undefined(module.names, module.source)):
            raise fault(f"it uses {min(lost)} without defining it")


def _undefined(names: Names, source: Source) -> set[str]:
    """The names that the code reads and never binds."""
    read = (name for name in source.all(ast.Name) if isinstance(name.ctx, ast.Load))
    return {name.id for name in read if not names.bindings(name.id, name)} - set(dir(builtins))
