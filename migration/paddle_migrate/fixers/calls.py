"""Every use of a name that has a row in the tables."""

import ast
from contextlib import suppress

from .. import mapping
from ..analysis.names import is_fluid
from ..analysis.signatures import is_text
from ..analysis.source import is_none
from ..errors import Unsure
from ..job import Job
from ..mapping import Form, Row
from . import activation, template
from .clip_classes import REMOVED
from .forms import Site, Unknown, names_in

HANDLED = "handled"
"""The mark of a call that another fixer rewrites."""
OLD_IR = "needs the old IR"
"""The mark of a reference whose rewrite fails on the new IR of 3.3."""


def fix(job: Job) -> None:
    done = []
    for whole, _ in job.names.references:
        node, row = find_row(job, whole)
        if row is None or any(job.has_mark(REMOVED, n) for n in job.source.ancestors(node)):
            continue
        parent = job.source.parent[node]
        if job.has_mark(HANDLED, parent) or _is_alias(job, node):
            continue
        with job.attempt(node):
            if isinstance(parent, ast.Call) and parent.func is node:
                _rewrite_call(job, parent, row)
            else:
                _rewrite_mention(job, node, row)
            done.append(node)
            if row.old_ir:
                job.mark(OLD_IR, node)
    if done:
        job.report(done[0], "mapping.rewritten", count=str(len(done)))


def find_row(job: Job, node: ast.expr) -> tuple[ast.expr, Row | None]:
    """The longest part of a dotted name that has a row."""
    while is_fluid(api := job.names.api(node)):
        if (row := mapping.rows().get(api or "")) or not isinstance(node, ast.Attribute):
            return node, row
        node = node.value
    return node, None


def _is_alias(job: Job, node: ast.expr) -> bool:
    """Then its uses are rewritten in full, and it goes with the unused imports."""
    parent = job.source.parent[node]
    if not isinstance(parent, ast.Assign) or not isinstance(parent.targets[0], ast.Name):
        return False
    if len(parent.targets) > 1 or isinstance(job.source.scope(node), ast.ClassDef):
        return False
    return any(job.names.api(use) for use in job.names.uses(parent.targets[0]))


def _rewrite_call(job: Job, call: ast.Call, row: Row) -> None:
    if row.cls and row.takes and _has_name_scope(job, call):
        raise Unsure("mapping.name-scope", api=row.name)
    site = Site(job, call, row)
    form = site.form()
    if form.is_name:
        job.edit.rename(call, _name(job, form.new))
    else:
        act = site.given.get("act")
        pieces = template.fill(site, form)
        if act and not is_none(act) and "act" not in names_in(form.template):
            wrap = activation.of_layer if row.cls else activation.of_tensor
            pieces = wrap(job, call, pieces, act)
        job.edit.replace(call, *pieces)
    if form.note:
        job.report(call, f"mapping.{form.note}", api=row.name)


def _has_name_scope(job: Job, call: ast.Call) -> bool:
    """Up to 1.6 a layer took a name first, and found its input's size when it was called."""
    if not job.names.called(call).startswith("fluid.dygraph."):
        return False
    first = call.args[0] if call.args else None
    named = first and (is_text(first) or "name" in getattr(first, "id", ""))
    return bool(named) or any(given.arg == "name_scope" for given in call.keywords)


def _name(job: Job, new: str) -> str:
    head, dot, rest = new.partition(".")
    return job.helper(head) + dot + rest if head in mapping.helpers() else new


def _rewrite_mention(job: Job, node: ast.expr, row: Row) -> None:
    """The function or class itself: in a table, as a default, a base, or for ``isinstance``."""
    parent = job.source.parent[node]
    outer = job.source.parent[parent] if isinstance(parent, ast.Tuple) else parent
    tested = isinstance(outer, ast.Call) and ast.unparse(outer.func) in ("isinstance", "issubclass")
    if row.cls and (tested or isinstance(parent, ast.Compare)):
        return job.edit.replace(node, _name(job, row.cls))
    form = _unconditional(job, row)
    if form is None or not (new := form.new if form.is_name else _same_function(row, form)):
        raise Unsure("mapping.indirect", api=row.name)
    job.edit.replace(node, _name(job, new))
    if form.note:
        job.report(node, f"mapping.{form.note}", api=row.name)


def _unconditional(job: Job, row: Row) -> Form | None:
    """The form that serves every call on this target."""
    for form in row.forms:
        if set(names_in(form.condition)) - {"target"}:
            return None
        with suppress(Unknown):
            if eval(form.when, {"target": job.target}):
                return form
    return None


def _same_function(row: Row, form: Form) -> str | None:
    """The new function, if it reads the old one's arguments alike."""
    call = form.template
    if not isinstance(call, ast.Call) or row.always:
        return None
    passed = [ast.unparse(value) for value in call.args]
    passed += [k.arg if ast.unparse(k.value) == k.arg else "" for k in call.keywords]
    wanted = [name for name in row.positional if name in passed or name not in row.ignore]
    return ast.unparse(call.func) if passed == wanted else None
