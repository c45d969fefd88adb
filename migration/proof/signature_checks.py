"""Holds the rows and the helpers to the recorded signatures."""

import ast
import re
import textwrap
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any

from paddle_migrate import helpers
from paddle_migrate.analysis import signatures as by_release
from paddle_migrate.analysis.spellings import canonical
from paddle_migrate.mapping.conditions import names_in
from paddle_migrate.mapping.loader import Form, Row
from paddle_migrate.releases import RELEASES, Release
from paddle_migrate.text.source import is_none

from . import TARGETS, signatures
from .signatures import SOURCES, Signature, outcomes

# By the new parameter: a default of fluid's, and one of today's that means the same.
_SYNONYMS = {
    ("dtype", "'float32'", "None"),  # The default dtype, which fluid code had no way to change.
    ("dtype", "VarType.FP32", "'float32'"),
    ("type", "VarType.LOD_TENSOR", "VarType.DENSE_TENSOR"),
    ("type", "VarType.LOD_TENSOR", "None"),
    ("groups", "1", "None"),
    ("data_format", "'NCHW'", "None"),  # Channels first, at the input's rank.
}

_TARGETS = [RELEASES[name] for name in TARGETS]


def is_same(parameter: str, old: ast.expr | None, new: ast.expr | None) -> bool:
    if old is None or new is None:
        return old is new
    if (parameter, ast.unparse(old), ast.unparse(new)) in _SYNONYMS:
        return True
    try:
        first, second = (
            list(v) if isinstance(v, tuple) else v for v in map(ast.literal_eval, (old, new))
        )
    except ValueError:
        return ast.unparse(old) == ast.unparse(new)
    return bool(first == second)


def _shown(default: ast.expr | None) -> str:
    return ast.unparse(default) if default else "none"


def declared(row: Row) -> Signature | None:
    """By the last release of fluid that has it."""
    return next(filter(None, (signatures.of(row.name, release) for release in SOURCES)), None)


@cache
def _tree(helper: str) -> ast.stmt:
    return ast.parse(helpers.named(helper).code).body[0]


@cache
def callee(name: str, target: Release) -> Signature | None:
    """Of a name of Paddle's, or of a helper."""
    if name.startswith("paddle."):
        return signatures.of(name, target.version)
    head, _, method = name.partition(".")
    if head not in helpers.homes():
        return None
    node = _tree(head)
    if isinstance(node, ast.FunctionDef):
        return None if method else Signature(ast.unparse(node.args))
    assert isinstance(node, ast.ClassDef)
    for member in node.body:
        if isinstance(member, ast.FunctionDef) and member.name == (method or "__init__"):
            return Signature(re.sub(r"^(self|cls)\b(, )?", "", ast.unparse(member.args)))
    return callee(ast.unparse(node.bases[0]), target) if node.bases and not method else None


def misread(old: Signature, new: Signature) -> Iterator[tuple[str, str]]:
    """The old parameters that the new callee reads otherwise, and how."""
    for place, name in enumerate(old.positional):
        there = new.positional[place] if place < len(new.positional) else None
        if there != name and (there or not new.spec.vararg):
            yield name, f"its place belongs to {there or 'nothing'}"
    for name, default in old.defaults.items():
        if name not in new.defaults:
            if not new.spec.kwarg:
                yield name, "there is no such keyword"
        elif default and not is_same(name, default, new.defaults[name]):
            yield name, f"its default was {_shown(default)}, and is {_shown(new.defaults[name])}"
    for name, default in new.defaults.items():
        if default is None and name not in (*old.defaults, *new.positional[: len(old.positional)]):
            yield name, "it is new, and required"


def _old_signatures(row: Row) -> Iterator[tuple[str, Signature]]:
    """But not 1.7's where a rule reads the call by its release, and writes it as for 1.8."""
    for name, release in product((row.name, *row.also), SOURCES):
        is_reordered = release != SOURCES[0] and by_release.is_known(name)
        if not is_reordered and (real := signatures.of(name, release)):
            yield f"{name} on {release}", real


def takes_faults(row: Row) -> Iterator[str]:
    """Where ``takes`` is not what fluid declares. It may add the keywords of earlier releases."""
    if row.takes is None:
        return
    ours = Signature(row.takes)
    for where, real in _old_signatures(row):
        yield from (f"{where}, {parameter}: {how}" for parameter, how in misread(real, ours))
    if (own := declared(row)) and (extra := ours.positional[len(own.positional) :]):
        yield f"{row.name}, {extra[0]}: fluid has no such parameter"


def _holds(condition: ast.expr, known: dict[str, Any]) -> bool | None:
    """None if that depends on more than is known."""
    if isinstance(condition, ast.BoolOp):
        parts = {_holds(part, known) for part in condition.values}
        decisive = isinstance(condition.op, ast.Or)
        return decisive if decisive in parts else None if None in parts else not decisive
    if not set(names_in(condition)) <= known.keys():
        return None
    try:
        return bool(eval(ast.unparse(condition), dict(known)))
    except TypeError:
        return False


def forms_on(row: Row, target: Release, known: dict[str, Any] | None = None) -> Iterator[Form]:
    """Those that a call with these arguments can get on the target."""
    for form in (form for form in row.forms if not form.is_for_2x):
        holds = _holds(form.condition, {"target": target, **(known or {})})
        if holds is not False:
            yield form
        # A form without a condition is passed over when it would lose an argument.
        if holds and (form.is_name or form.when != "True"):
            return


def rename_faults(row: Row) -> Iterator[str]:
    """Where a callee that gets the arguments as they are written reads them otherwise."""
    olds = [(row.name, Signature(row.takes))] if row.takes else list(_old_signatures(row))
    for target, (where, old) in product(_TARGETS, olds):
        renamed = [form.new for form in forms_on(row, target) if form.is_name]
        for name in (*renamed, *filter(None, [row.base])):
            for parameter, how in misread(old, new) if (new := callee(name, target)) else ():
                yield f"{where} as {name} on {target.name}, {parameter}: {how}"


@cache
def _callees(code: ast.AST) -> list[tuple[ast.Call, str]]:
    calls = (node for node in ast.walk(code) if isinstance(node, ast.Call))
    named = ((call, ast.unparse(function)) for call in calls for function in outcomes(call.func))
    return [(call, name) for call, name in named if name.replace(".", "").isidentifier()]


def calls_in(code: ast.AST, target: Release) -> Iterator[tuple[ast.Call, str, Signature]]:
    return ((call, name, new) for call, name in _callees(code) if (new := callee(name, target)))


def _is_left_out_by_an_example(row: Row, parameter: str) -> bool:
    for example in row.examples:
        for call in ast.walk(ast.parse(textwrap.dedent(example))):
            if isinstance(call, ast.Call) and canonical(ast.unparse(call.func)) == row.name:
                given = {*row.positional[: len(call.args)], *(k.arg for k in call.keywords)}
                if parameter not in given:
                    return True
    return False


def _omitted_as(parameter: str, row: Row, form: Form, call: ast.Call) -> Iterator[str]:
    """The new callee's parameters that get no argument when the old call has none for this one."""
    used = {*names_in(form.template), *names_in(form.condition), *row.ignore}
    if parameter not in used and parameter not in (keyword.arg for keyword in call.keywords):
        yield parameter
    for keyword in call.keywords if parameter not in row.always else ():
        if keyword.arg and parameter in map(ast.unparse, outcomes(keyword.value)):
            yield keyword.arg


def omission_faults(row: Row) -> Iterator[str]:
    """Where a rewritten call omits an argument whose default is no longer the old one."""
    for target, (parameter, old) in product(_TARGETS, row.defaults.items()):
        # None stood for the operator's own default. No signature shows that, but a run does.
        if old is None or (is_none(old) and _is_left_out_by_an_example(row, parameter)):
            continue
        known = {parameter: old.value} if isinstance(old, ast.Constant) else {}
        for form in forms_on(row, target, known):
            for call, name, new in calls_in(form.template, target):
                left = new.defaults.keys() - new.positional[: len(call.args)]
                for keyword in left.intersection(_omitted_as(parameter, row, form, call)):
                    if not is_same(keyword, old, default := new.defaults[keyword]):
                        change = f"its default was {_shown(old)}, and is {_shown(default)}"
                        yield f"{row.name} as {name} on {target.name}, {parameter}: {change}"


def call_faults(row: Row) -> Iterator[str]:
    """Where a form, or a helper that it needs, passes what a target's callee refuses."""
    for target in (t for t in _TARGETS if t.version not in row.not_run):
        for form in forms_on(row, target):
            used = helpers.with_needs(names_in(form.template), {})
            for code in (form.template, *(_tree(helper.name) for helper in used)):
                yield from _refused(code, target)


@cache
def _refused(code: ast.AST, target: Release) -> list[str]:
    found = []
    for call, name, new in calls_in(code, target):
        extra = [] if new.spec.kwarg else [k.arg for k in call.keywords if k.arg]
        extra = [keyword for keyword in extra if keyword not in new.defaults]
        if not new.spec.vararg:
            extra += map(ast.unparse, call.args[len(new.positional) :])
        found += (f"{name} on {target.name}, {given}: it is not taken" for given in extra)
    return found


def faults(row: Row) -> list[str]:
    checks = takes_faults, rename_faults, omission_faults, call_faults
    return sorted({fault for check in checks for fault in check(row)})
