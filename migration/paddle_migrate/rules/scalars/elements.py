"""An element of a vector, and a sum along its only axis, had shape [1] and now have none."""

import ast
from collections.abc import Collection, Iterator

from ...analysis import kinds
from ...analysis.kind_terms import loops
from ...analysis.kinds import INTEGERS, TENSORS
from ...analysis.scalar_uses import ScalarUses
from ...analysis.signatures import keyword
from ...job import Job
from ...mapping.conditions import Unknown, literal
from ...text.source import is_literal, is_none
from .ranks import least_rank, may_be_a_vector

_LOOPING = ("list", "tuple", "zip", "enumerate", "sum", "max", "min", "sorted", "reversed", "iter")


def keep_dimensions(job: Job, uses: ScalarUses, kept: Collection[ast.Call]) -> None:
    types = job.module.types
    for node in job.source.all(ast.Subscript):
        places = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        is_sliced = any(isinstance(place, ast.Slice) for place in places)
        if isinstance(node.ctx, ast.Load) and not is_sliced and types.may_be(node.value):
            is_key = isinstance(getattr(node.slice, "value", None), str)
            if (
                not is_key
                and least_rank(job, node.value) <= len(places)
                and not (uses.are_harmless(node) and not _is_a_label(job, node))
            ):
                wrap(job, node, "with_dimension", "zero-dim.kept")
        if job.is_2x and _is_nested_list(node.slice) and types.may_be(node.value):
            with job.attempt(node):
                job.edit.replace(node.slice, "tuple(", job.edit.span(node.slice), ")")
                job.report(node, "zero-dim.nested-index")
        for place in places:
            if types.may_be(place, INTEGERS) and not isinstance(place, ast.Slice):
                wrap(job, place, "as_index", "zero-dim.index")
    for call in job.names.calls(r"paddle\.io\.TensorDataset") if job.is_2x else ():
        with job.attempt(call):
            job.edit.rename(call, job.helper("rows_dataset"))
            job.report(call, "zero-dim.kept")
    for call in job.names.calls(r"fluid\.layers\.(reduce_\w+|matmul)"):
        if call not in kept and _may_reduce_all(job, call) and not uses.are_harmless(call):
            wrap(job, call, "", "zero-dim.kept")
    for looped in _looped(job):
        found = types.of(looped)
        is_tensor = kinds.bases(found) & TENSORS and not any(path for path, _ in found)
        if is_tensor and least_rank(job, looped) < 2 and job.modes.at(looped) != "static":
            wrap(job, looped, "as_rows", "zero-dim.kept")


def wrap(job: Job, node: ast.expr, helper: str, message: str) -> None:
    outer = getattr(job.source.parent[node], "func", None)
    if outer and ast.unparse(outer).rstrip("_").endswith(helper or "atleast_1d"):
        return
    with job.attempt(node):
        name = job.helper(helper) if helper else "paddle.atleast_1d"
        job.edit.replace(node, f"{name}(", job.edit.span(node), ")")
        job.report(node, message)


def _may_reduce_all(job: Job, call: ast.Call) -> bool:
    if job.names.called(call).endswith("matmul"):
        sides = keyword(call, "x", 0), keyword(call, "y", 1)
        is_plain = len(call.args) + len(call.keywords) == 2
        return is_plain and all(side and may_be_a_vector(job, side) for side in sides)
    given, dim = keyword(call, "input", 0), keyword(call, "dim", 1)
    if not given or not dim or is_none(dim) or is_literal(keyword(call, "keep_dim", 2), True):
        return False
    try:
        written = literal(dim)
    except Unknown:
        return True
    axes = list(written) if isinstance(written, list | tuple) else [written]
    return all(-len(axes) <= axis < len(axes) for axis in axes) and least_rank(job, given) <= len(
        axes
    )


def _is_a_label(job: Job, item: ast.Subscript) -> bool:
    """Whether an integer goes to a loss or an embedding, which take it for a batch of one."""
    call, types = job.source.parent[item], job.module.types
    if not job.is_2x or not isinstance(call, ast.Call) or not types.may_be(item.value, INTEGERS):
        return False
    name = job.names.called(call)
    return name.startswith("paddle.nn.functional.") or types.may_be(call.func, "layer")


def _is_nested_list(index: ast.expr) -> bool:
    return isinstance(index, ast.List) and any(isinstance(i, ast.List) for i in index.elts)


def _looped(job: Job) -> Iterator[ast.expr]:
    source = job.source
    yield from (loop.iter for loop in loops(source))
    for statement in source.all(ast.Assign):
        if all(isinstance(target, ast.Tuple | ast.List) for target in statement.targets):
            yield from [] if job.names.called(statement.value) else [statement.value]
    for call in (call for name in _LOOPING for call in job.flow.calls_named(name)):
        if isinstance(call.func, ast.Name) and job.names.is_builtin(call.func):
            given = call.args if call.func.id == "zip" or len(call.args) == 1 else []
            yield from (value for value in given if not isinstance(value, ast.Starred))
