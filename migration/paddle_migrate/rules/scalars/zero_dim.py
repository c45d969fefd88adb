"""From 2.6 a loss has no dimension, where fluid gave it shape [1].

If the file only trains on it, prints it or takes its ``[0]``, it stays so and the index is mended.
Otherwise it gets its dimension back where it is made.
"""

import ast
from functools import partial

from ...analysis.scalar_uses import ScalarUses
from ...analysis.scalars import Lost, Scalars
from ...errors import Unsure
from ...job import Job, rule
from ...mapping import loader
from ...mapping.conditions import Site, Unknown, literal
from . import elements, numbers


@rule()
def fix(job: Job) -> None:
    if not job.is_old:
        return
    source = job.source
    kept: set[ast.Call] = set()
    scalars = Scalars(source, job.names, job.flow, partial(_of_row, job, kept))
    uses = ScalarUses(source, job.names, job.flow, scalars, partial(_is_mended, scalars))
    stored = list(numbers.stored_in_arrays(job, scalars))
    made = [call for call in job.names.calls(r"fluid\..*") if _of_row(job, kept, call) is Lost.YES]
    for call in [call for call in made if not uses.are_harmless(call)]:
        with job.attempt(call):
            job.edit.replace(call, job.edit.span(call), ".reshape([1])")
            job.report(call, "zero-dim.kept")
            kept.add(call)
    scalars = Scalars(source, job.names, job.flow, partial(_of_row, job, kept))
    for node in source.all(ast.Subscript):
        if _is_mended(scalars, node):
            with job.attempt(node):
                _mend_index(job, scalars, node)
    if job.target.has_zero_dim:
        elements.keep_dimensions(job, uses, kept)
    for value in dict.fromkeys((*numbers.read(job), *stored)):
        with job.attempt(value):
            numbers.mend(job, scalars, value)
    numbers.mend_collections(job)
    numbers.mend_numpy_calls(job)


def _of_row(job: Job, kept: set[ast.Call], call: ast.Call) -> Lost:
    row = loader.rows().get(job.names.called(call))
    if row is None or row.scalar is None or call in kept:
        return Lost.NO
    try:
        certain = Site(job, call, row).evaluate(row.scalar_condition)
    except (Unknown, Unsure):
        return Lost.MAYBE
    return Lost.YES if certain else Lost.MAYBE


def _is_mended(scalars: Scalars, node: ast.Subscript) -> bool:
    try:
        if not isinstance(node.ctx, ast.Load) or literal(node.slice) not in (0, -1):
            return False
    except Unknown:
        return False
    value = scalars.of(node.value)
    return value.is_array and value.is_tensor and value.lost > Lost.NO


def _mend_index(job: Job, scalars: Scalars, node: ast.Subscript) -> None:
    # Python's float has fewer methods than NumPy's.
    is_chained = isinstance(job.source.parent[node], ast.Attribute)
    if scalars.of(node.value).lost is Lost.YES and not is_chained:
        job.edit.replace(node, *job.edit.copy(node.value, operand=True), ".item()")
        job.report(node, "zero-dim.item")
    else:
        job.edit.replace(node.value, "np.atleast_1d(", job.edit.span(node.value), ")")
        job.report(node, "zero-dim.restored")
