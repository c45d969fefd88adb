"""From 2.6 a loss has no dimension, so code that indexed or joined fluid's shape [1] fails."""

import ast
import re
from functools import partial

from .. import mapping
from ..analysis import order
from ..analysis.scalars import Lost, Scalars
from ..analysis.signatures import keyword
from ..analysis.source import receiver
from ..errors import Unsure
from ..job import Job
from .forms import Site, Unknown, literal

_JOINS = re.compile(r"fluid\.layers\.(concat|stack)|numpy\.(concatenate|stack|vstack)")
_NEEDS_A_DIMENSION = re.compile(
    r"fluid\.layers\.(unsqueeze|squeeze|expand|slice|transpose|shape|gather)"
)
_ITERATES = ("list", "tuple", "len", "sum", "max", "min")


def fix(job: Job) -> None:
    if not job.names.has_fluid:
        return
    source = job.source
    scalars = Scalars(source, job.names, job.flow, partial(_of_row, job))
    for node in source.all(ast.Subscript):
        if isinstance(node.ctx, ast.Load) and _is_first(node.slice):
            with job.attempt(node):
                _mend_index(job, scalars, node)
    for call in source.all(ast.Call):
        for value in _needing_a_dimension(job, scalars, call):
            if scalars.of(value).lost is Lost.YES:
                with job.attempt(value):
                    _restore(job, scalars, value)


def _of_row(job: Job, call: ast.Call) -> Lost:
    row = mapping.rows().get(job.names.called(call))
    if row is None or row.scalar is None:
        return Lost.NO
    try:
        certain = Site(job, call, row).evaluate(ast.parse(row.scalar, mode="eval").body)
    except (Unknown, Unsure):
        return Lost.MAYBE
    return Lost.YES if certain else Lost.MAYBE


def _is_first(index: ast.expr) -> bool:
    try:
        return literal(index) in (0, -1)
    except Unknown:
        return False


def _mend_index(job: Job, scalars: Scalars, node: ast.Subscript) -> None:
    value = scalars.of(node.value)
    if not value.is_tensor or value.lost is Lost.NO:
        return
    # Python's float has fewer methods than NumPy's.
    is_chained = isinstance(job.source.parent[node], ast.Attribute)
    if value.lost is Lost.YES and value.is_array and not is_chained:
        job.edit.replace(node, *job.edit.copy(node.value, operand=True), ".item()")
        job.report(node, "zero-dim.item")
    elif value.is_array or value.lost is Lost.YES:
        _restore(job, scalars, node.value)


def _needing_a_dimension(job: Job, scalars: Scalars, call: ast.Call) -> list[ast.expr]:
    api = job.names.called(call)
    first = keyword(call, "input", 0) or keyword(call, "x")
    method = call.func.attr if isinstance(call.func, ast.Attribute) and not api else None
    if method == "tolist":
        return [receiver(call)]
    if first and _JOINS.fullmatch(api):
        lists = job.flow.values(first)
        written = [
            [v.elt] if isinstance(v, ast.ListComp) else getattr(v, "elts", []) for v in lists
        ]
        return [
            item
            for items in (*written, *map(scalars.containers.added.get, lists))
            for item in items or ()
        ]
    iterates = method == "extend" or (order.path(call.func) in _ITERATES and len(call.args) == 1)
    return [first] if first and (iterates or _NEEDS_A_DIMENSION.fullmatch(api)) else []


def _restore(job: Job, scalars: Scalars, value: ast.expr) -> None:
    if job.mark("given its dimension", value):
        head, tail = (
            ("np.atleast_1d(", ")") if scalars.of(value).is_array else ("paddle.reshape(", ", [1])")
        )
        job.edit.replace(value, head, job.edit.span(value), tail)
        job.report(value, "zero-dim.restored")
