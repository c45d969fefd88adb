"""The NumPy that comes with today's Paddle no longer takes shape [1] for a number."""

import ast
import re
from collections.abc import Iterator

from ...analysis import order
from ...analysis.arrays import is_numpy
from ...analysis.kinds import FETCHED, TENSORS
from ...analysis.scalars import Lost, Scalars
from ...job import Job
from ...text.source import is_literal, receiver

_CONVERSION = re.compile(r"%[-+ #\d.]*([a-zA-Z%])")
_NUMERIC = re.compile(r"%(\(\w+\))?[-+ #\d.]*[defgEG]")
_MATHS = re.compile(r"math\.(?!fsum|prod|dist)\w+")
_ON_TENSORS = ("sum", "prod", "argmax", "argmin")


def read(job: Job) -> Iterator[ast.expr]:
    """The values that Python reads as numbers."""
    for call in job.source.all(ast.Call):
        is_read = order.path(call.func) in ("float", "int", "range")
        if is_read or _MATHS.fullmatch(job.names.called(call)):
            yield from (value for value in call.args if not isinstance(value, ast.Starred))
    for node in job.source.all(ast.BinOp):
        if isinstance(node.op, ast.Mod) and (text := _text(job, node.left)):
            kinds = [kind for kind in _CONVERSION.findall(text) if kind != "%"]
            values = node.right.elts if isinstance(node.right, ast.Tuple) else [node.right]
            if len(kinds) == len(values):
                yield from (v for kind, v in zip(kinds, values, strict=True) if kind in "defgEG")
    for call in job.source.method_calls("debug", "info", "warning", "error"):
        kinds = _CONVERSION.findall(_text(job, call.args[0]).replace("%%", "")) if call.args else []
        yield from (v for kind, v in zip(kinds, call.args[1:], strict=False) if kind in "defgEG")
    for cut in job.source.all(ast.Slice):
        yield from (end for end in (cut.lower, cut.upper) if end and job.modes.at(end) != "static")


def _text(job: Job, node: ast.expr) -> str:
    first, *others = job.flow.values(node)
    text = first.value if isinstance(first, ast.Constant) and not others else ""
    return text if isinstance(text, str) else ""


def stored_in_arrays(job: Job, scalars: Scalars) -> Iterator[ast.expr]:
    """Losses in `history[step] = loss`, which NumPy reads as numbers too."""
    stores = [(node.targets[0], node.value) for node in job.source.all(ast.Assign)]
    stores += [(node.target, node.value) for node in job.source.all(ast.AugAssign)]
    for target, value in stores:
        if not isinstance(target, ast.Subscript) or not is_numpy(job.names, job.flow, target.value):
            continue
        if (
            scalars.of(value).lost is Lost.YES
            or _is_one_cell(job, target)
            or (
                isinstance(value, ast.Call)
                and getattr(value.func, "attr", "") == "numpy"
                and _acts_as_a_tensor(job, receiver(value))
            )
        ):
            yield value


def _is_one_cell(job: Job, target: ast.Subscript) -> bool:
    """Whether counters or literals index every axis of an array of zeros."""
    places = getattr(target.slice, "elts", [target.slice])
    for value in (value for place in places for value in job.flow.values(place)):
        looped = getattr(job.source.parent.get(value), "iter", None)
        if (
            not isinstance(value, ast.Constant)
            and order.path(getattr(looped, "func", value)) != "range"
        ):
            return False
    for made in job.flow.values(target.value):
        if job.names.called(made) not in ("numpy.zeros", "numpy.empty", "numpy.ones"):
            return False
        for shape in (s for given in getattr(made, "args", ())[:1] for s in job.flow.values(given)):
            is_size = (
                isinstance(shape, ast.Constant)
                or order.path(getattr(shape, "func", shape)) == "len"
            )
            if len(getattr(shape, "elts", [0] * is_size)) != len(places):
                return False
    return True


def mend(job: Job, scalars: Scalars, node: ast.expr) -> None:
    value = scalars.of(node)
    if value.lost in (Lost.YES, Lost.TODAY):
        return
    is_shown = value.is_tensor or _acts_as_a_tensor(job, node)
    if _is_element(scalars, node):
        if not _may_be_a_row(job, scalars, node):
            return
        value = value._replace(is_array=True, may_be_number=len(job.flow.values(node)) > 1)
    types = job.module.types
    if types.may_be(node) and types.may_be(node, FETCHED) and not _is_element(scalars, node):
        is_shown = False  # A tensor on one path, and an array on another.
    if is_shown and not value.may_be_number and not isinstance(job.source.parent[node], ast.Slice):
        read = ".item()" if value.is_array else ".numpy().item()"
        job.edit.replace(node, *job.edit.copy(node, operand=True), read)
    elif (is_shown and value.is_array) or (
        # On 2.0 NumPy cannot read a tensor, and Python still can.
        job.target.has_new_python and types.may_be(node, TENSORS | {FETCHED})
    ):
        job.edit.replace(node, "np.array(", job.edit.span(node), ").item()")
    else:
        return
    job.report(node, "zero-dim.number")


def _acts_as_a_tensor(job: Job, node: ast.expr) -> bool:
    """A loss that a model of another file returns."""
    if not isinstance(node, ast.Name) or len(job.names.bindings(node.id, node)) > 1:
        return False
    uses = job.names.uses(node)
    return any(getattr(job.source.parent[use], "attr", "") == "backward" for use in uses)


def _is_element(scalars: Scalars, node: ast.expr) -> bool:
    """Whether the file has indexed the array itself, which it did to get a number."""
    if isinstance(node, ast.BinOp):
        return _is_element(scalars, node.left) or _is_element(scalars, node.right)
    return any(
        isinstance(v, ast.Subscript) and scalars.of(v.value).is_array
        for v in scalars.flow.values(node)
    )


def _may_be_a_row(job: Job, scalars: Scalars, node: ast.expr) -> bool:
    """As in `float(predictions[i])`, where they have one column. `loss[0]` is a number."""
    return any(
        isinstance(v, ast.Subscript)
        and not isinstance(v.slice, ast.Tuple)
        and (not is_literal(v.slice, 0) or _is_of_layer(job, scalars, v.value))
        for v in scalars.flow.values(node)
    )


def _is_of_layer(job: Job, scalars: Scalars, array: ast.expr) -> bool:
    if any(
        job.names.called(leaf.node) == "fluid.layers.fc"
        for leaf in scalars.containers.leaves(array)
    ):
        return True
    reads = (v for v in job.flow.values(array) if isinstance(v, ast.Call))
    tensors = (receiver(v) for v in reads if getattr(v.func, "attr", "") == "numpy")
    made = (value for tensor in tensors for value in job.flow.values(tensor))
    return any(isinstance(v, ast.Call) and job.module.types.may_be(v.func, "layer") for v in made)


def mend_collections(job: Job) -> None:
    """Where several values are read at once: `"%f %f" % losses` and `map(float, losses)`."""

    def holds_some(node: ast.expr) -> bool:
        return any(path and base in TENSORS | {FETCHED} for path, base in job.module.types.of(node))

    for node in job.source.all(ast.BinOp) if job.target.has_new_python else ():
        is_format = isinstance(node.op, ast.Mod) and not isinstance(node.right, ast.Tuple)
        if is_format and _NUMERIC.search(_text(job, node.left)) and holds_some(node.right):
            with job.attempt(node):
                pieces = f"{job.helper('as_numbers')}(", job.edit.span(node.right), ")"
                job.edit.replace(node.right, *pieces)
                job.report(node, "zero-dim.number")
    for call in job.flow.calls_named("map") if job.target.has_new_python else ():
        name = order.path(call.args[0]) if len(call.args) == 2 else None
        held = {base for _, base in job.module.types.of(call.args[1])} if name else set()
        if name in ("float", "int") and held & (TENSORS | {FETCHED}):
            with job.attempt(call):
                job.edit.replace(call.args[0], f"lambda v: {name}(np.array(v).item())")
                job.report(call, "zero-dim.number")


def mend_numpy_calls(job: Job) -> None:
    """NumPy used a tensor's own operators, so that `np.sum(losses)` could be trained on."""
    for call in job.source.method_calls(*_ON_TENSORS):
        if not job.names.called(call).startswith("numpy.") or not call.args:
            continue
        found = job.module.types.of(call.args[0])
        held = {base for _, base in found}
        if not held & TENSORS or FETCHED in held or not job.target.has_zero_dim:
            continue
        is_list = all(len(path) == 1 for path, _ in found) and len(call.args) == 1
        if is_list and job.names.called(call) == "numpy.sum" and not call.keywords:
            job.edit.rename(call, "sum")
            job.report(call, "zero-dim.sum")
        elif job.modes.at(call) != "static":
            job.report(call, "zero-dim.numpy")
