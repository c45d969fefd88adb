"""From 2.6 a loss has no dimension, where fluid gave it shape [1].

If the file only trains on it, prints it or takes its ``[0]``, it stays so and the index is mended.
Otherwise it gets its dimension back where it is made.
"""

import ast
from collections.abc import Iterator
from functools import partial

from ...analysis.names import is_fluid
from ...analysis.scalar_needs import ShownUses
from ...analysis.scalar_uses import ScalarUses
from ...analysis.scalars import Lost, Scalars
from ...analysis.signatures import keyword
from ...errors import Unsure
from ...job import Job, rule
from ...mapping import loader
from ...mapping.conditions import Site, Unknown, literal
from ...text.source import is_literal
from . import elements, numbers, reductions


@rule()
def fix(job: Job) -> None:
    if not job.is_old:
        return
    source = job.source
    kept: set[ast.Call] = set()
    scalars = Scalars(source, job.names, job.flow, partial(_of_call, job, kept), job.is_1x)
    uses = ScalarUses(source, job.names, job.flow, scalars, partial(_is_mended, scalars))
    shown = ShownUses(source, job.names, job.flow, scalars, partial(_is_mended, scalars))
    stored = list(numbers.stored_in_arrays(job, scalars))
    made = [call for call in job.names.calls(r"fluid\..*") if _of_row(job, kept, call) is Lost.YES]
    for call in [call for call in made if not uses.are_harmless(call)]:
        with job.attempt(call):
            job.edit.replace(call, job.edit.span(call), ".reshape([1])")
            job.report(call, "zero-dim.kept")
            kept.add(call)
    if job.is_2x:
        kept |= _keep_since_2(job, scalars, uses, shown)
    scalars = Scalars(source, job.names, job.flow, partial(_of_call, job, kept), job.is_1x)
    for node in source.all(ast.Subscript):
        if _is_mended(scalars, node) and (job.is_1x or job.gains("has_zero_dim_elements")):
            with job.attempt(node):
                _mend_index(job, scalars, node)
    if job.gains("has_zero_dim_elements"):
        elements.keep_dimensions(job, shown if job.is_2x else uses, kept)
    for value in dict.fromkeys((*numbers.read(job), *stored)):
        with job.attempt(value):
            numbers.mend(job, scalars, value)
    numbers.mend_collections(job)
    numbers.mend_numpy_calls(job)


def shown_needs(job: Job) -> Iterator[ast.AST]:
    """The places that show a loss or a sum to have had a dimension."""
    if not job.gains("has_zero_dim_elements"):
        return
    scalars = Scalars(job.source, job.names, job.flow, partial(_of_call, job, set()), job.is_1x)
    shown = ShownUses(job.source, job.names, job.flow, scalars, lambda _: False)
    for item in job.source.all(ast.Subscript):
        is_read = getattr(getattr(item.value, "func", None), "attr", "") == "numpy"
        if _is_mended(scalars, item) and (is_read or scalars.of(item.value).lost is Lost.YES):
            yield item
    for call in job.source.all(ast.Call):
        if reductions.lost(job, call) is Lost.YES and not shown.are_harmless(call):
            yield call


def _keep_since_2(job: Job, scalars: Scalars, uses: ScalarUses, shown: ShownUses) -> set[ast.Call]:
    if job.gains("has_zero_dim"):
        found = {
            call
            for call in job.source.all(ast.Call)
            if (lost := reductions.lost(job, call))
            and not (uses if lost is Lost.YES else shown).are_harmless(call)
        }
        _keep_stacks(job, scalars)
        for call in job.names.calls(r"paddle\.static\.data"):
            sizes = getattr(keyword(call, "shape", 1), "elts", [])
            if len(sizes) == 1 and is_literal(sizes[0], 1):  # It could be fed a number.
                elements.wrap(job, call, "unchecked", "zero-dim.fed")
        for node, api in job.names.references:
            if api in ("paddle.Model", "paddle.hapi.Model") and _is_made(job, node):
                job.edit.replace(node, job.helper("OneDimModel"))
                job.report(node, "zero-dim.kept")
        for call in sorted(found, key=job.source.end):
            elements.wrap(job, call, "with_dimension", "zero-dim.kept")
        return found
    # In 2.5 the tensor had no dimension already, and its array still had one.
    for call in job.source.method_calls("numpy") if job.gains("has_zero_dim_elements") else ():
        if scalars.of(call).lost > Lost.NO and not uses.are_harmless(call):
            with job.attempt(call):
                job.edit.replace(call, "np.atleast_1d(", job.edit.span(call), ")")
                job.report(call, "zero-dim.restored")
    return set()


def _is_made(job: Job, cls: ast.expr) -> bool:
    outer = job.source.parent[cls]
    return getattr(outer, "func", None) is cls or isinstance(outer, ast.ClassDef)


def _keep_stacks(job: Job, scalars: Scalars) -> None:
    """Parts that come from elsewhere may have lost their dimension, and this would not raise."""
    for call in job.names.calls(r"paddle\.stack"):
        parts, axis = keyword(call, "x", 0), keyword(call, "axis", 1)
        if parts and not (isinstance(axis, ast.Constant) and axis.value not in (0, 1)):
            leaves = scalars.containers.items(parts)
            if any(leaf.is_part or not scalars.of(leaf.node).is_tensor for leaf in leaves):
                elements.wrap(job, parts, "with_dimensions", "zero-dim.kept")


def _of_call(job: Job, kept: set[ast.Call], call: ast.Call) -> Lost | None:
    if is_fluid(job.names.called(call)):
        return _of_row(job, kept, call)
    found = reductions.lost(job, call) if job.is_2x else None
    if found and not job.gains("has_zero_dim_elements"):
        return Lost.TODAY
    return Lost.NO if call in kept else found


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
