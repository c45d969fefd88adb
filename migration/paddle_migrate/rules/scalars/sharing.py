"""``detach()``, slices and reshapes copied, and now share memory. ``to_variable`` is the reverse.

None of that shows unless one side is changed in place while the other is still in use.
"""

import ast
from bisect import bisect_left

from ...analysis import changes, order
from ...analysis.arrays import is_numpy
from ...analysis.flow import MOST
from ...analysis.kind_calls import VIEWS
from ...analysis.kind_paddle import FUNCTIONS
from ...analysis.kind_terms import CHANGED
from ...analysis.kinds import ARRAY, REFILLED, STATE, bases
from ...analysis.signatures import is_starred, is_text, keyword
from ...job import Job, once_per_file, rule
from ...text.source import is_literal, receiver

_NEW_VIEWS = r"(paddle|fluid\.layers)\.(transpose|t|(strided_)?slice)"
_UPDATES = ("minimize", "apply_gradients", "apply_optimize", "set_dict", "load_dict", "step")


@rule()
def fix(job: Job) -> None:
    if job.is_2x:
        _since_2(job)
    if not job.is_1x:
        return
    source, types = job.source, job.module.types
    for call in source.method_calls("detach"):
        is_done = getattr(source.parent[call], "attr", "") == "clone"
        if is_done or call.args or job.flow.callee(call) or not _may_change(job, receiver(call)):
            continue
        if not _is_brief(job, call):
            with job.attempt(call):
                job.edit.replace(call, job.edit.span(call), ".clone()")
                job.report(call, "shared-memory.copied")
    views = [(c, keyword(c, "x", 0) or keyword(c, "input")) for c in job.names.calls(VIEWS.pattern)]
    cuts = [(s, s.value) for s in source.all(ast.Subscript) if isinstance(s.ctx, ast.Load)]
    for view, whole in (*views, *cuts):
        if whole and types.may_be(whole, STATE) and not _is_brief(job, view):
            _copy(job, view)
    for call in source.method_calls("astype"):
        if types.may_be(receiver(call)) and _is_told_apart(job, call):
            _copy(job, call)
    for call in job.names.calls(r"fluid\.dygraph\.to_variable"):
        if (value := keyword(call, "value", 0)) and not is_starred(call):
            with job.attempt(call):
                _from_array(job, call, value)
    for node, api in job.names.references:
        is_called = getattr(source.parent[node], "func", None) is node
        is_handed_on = api == "fluid.dygraph.to_variable" and not is_called
        if is_handed_on and not job.names.is_alias(node) and types.named(REFILLED):
            with job.attempt(node):
                job.edit.replace(node, job.helper("share_memory"))
                job.discard(node)
                job.report(node, "shared-memory.shared")


def _since_2(job: Job) -> None:
    """In 2.x ``detach()`` and reshapes shared memory already."""
    source, types = job.source, job.module.types
    views: list[tuple[ast.expr, ast.expr | None]] = []
    if job.gains("slices_are_views"):
        views += ((s, s.value) for s in source.all(ast.Subscript) if isinstance(s.ctx, ast.Load))
        views += ((c, keyword(c, "x", 0)) for c in job.names.calls(_NEW_VIEWS))
        views += ((c, receiver(c)) for c in source.method_calls("transpose", "t"))
    for view, whole in views:
        if not whole or not types.may_be(whole) or job.modes.at(view) == "static":
            continue
        made = [job.names.called(value) for value in job.flow.values(whole)]
        is_one = all(map(FUNCTIONS.fullmatch, made)) and not any("split" in api for api in made)
        is_one = is_one or not any(path for path, _ in types.of(whole))
        index = getattr(view, "slice", None)
        if not (is_one or isinstance(index, ast.Tuple | ast.Slice | None)) or is_text(
            index or view
        ):
            continue  # An item of a list was no copy.
        outer = source.parent[view]
        if isinstance(outer, ast.Subscript) and isinstance(outer.ctx, ast.Store):
            if outer.value is view:
                job.report(view, "shared-memory.lost-write")
        elif _is_written_to(job, view) or (types.may_be(whole, STATE) and not _is_brief(job, view)):
            _copy(job, view)
    for call in source.method_calls("astype") if job.gains("casts_are_views") else ():
        if types.may_be(receiver(call)) and (
            _is_told_apart(job, call) or _is_written_to(job, call)
        ):
            _copy(job, call)


def _from_array(job: Job, call: ast.Call, value: ast.expr) -> None:
    types = job.module.types
    is_refilled = _is_refilled(job, value) and not _is_brief(job, call)
    is_changed = is_refilled or (not isinstance(value, ast.Call) and _is_written_to(job, call))
    if is_changed and not is_literal(keyword(call, "zero_copy", 2), False):
        name = job.helper("share_memory")
        job.report(call, "shared-memory.shared")
    elif types.may_be(value, ARRAY) and not types.may_be(value):
        if is_numpy(job.names, job.flow, value):
            return  # The table's row sees that too.
        name = "paddle.to_tensor"
        job.report(call, "shared-memory.array")
    else:
        return
    job.edit.replace(call, f"{name}(", job.edit.span(value), ")")
    job.claim(call)


def _copy(job: Job, node: ast.expr) -> None:
    outer = getattr(job.source.parent[node], "func", None)
    if job.modes.at(node) != "static" and not (outer and "own_copy" in ast.unparse(outer)):
        with job.attempt(node):
            job.edit.replace(node, f"{job.helper('own_copy')}(", job.edit.span(node), ")")
            job.report(node, "shared-memory.copied")


def _may_change(job: Job, tensor: ast.expr) -> bool:
    types = job.module.types
    return types.may_be(tensor, STATE) or not types.may_be(tensor) or bool(types.named(CHANGED))


def _is_refilled(job: Job, array: ast.AST) -> bool:
    match array:
        case ast.Call(func=ast.Attribute(value=whole, attr="reshape" | "ravel" | "squeeze")):
            return _is_refilled(job, whole)
    return job.module.types.may_be(array, REFILLED)


def _variable(job: Job, node: ast.AST) -> ast.expr | None:
    """The one target that a value is assigned to."""
    parent = job.source.parent[node]
    if isinstance(parent, ast.Tuple) and isinstance(outer := _variable(job, parent), ast.Tuple):
        return outer.elts[parent.elts.index(node)] if len(outer.elts) == len(parent.elts) else None  # type: ignore[arg-type]
    return (
        parent.targets[0] if isinstance(parent, ast.Assign) and len(parent.targets) == 1 else None
    )


def _is_written_to(job: Job, call: ast.expr) -> bool:
    target = _variable(job, call)
    uses = job.names.uses(target)[:MOST] if isinstance(target, ast.Name) else [target]
    return any(use and job.module.types.may_be(use, STATE) for use in uses)


def _is_told_apart(job: Job, call: ast.Call) -> bool:
    """On 3.3 a cast to the type that a tensor has gives that very tensor."""
    target = _variable(job, call)
    uses = job.names.uses(target)[:MOST] if isinstance(target, ast.Name) else []
    is_stopped = any(getattr(job.source.parent[use], "attr", "") == "stop_gradient" for use in uses)
    found = bases(job.module.types.of(receiver(call)))
    is_state = STATE in found and not _is_brief(job, call)
    is_same = found & {"untyped", STATE} or found & bases(job.module.types.of(call))
    return is_state or (is_stopped and bool(is_same))


def _is_brief(job: Job, node: ast.AST, depth: int = 0) -> bool:
    """Whether the value is used up before anything can change in place."""
    source = job.source
    match parent := source.parent[node]:
        case ast.BinOp() | ast.UnaryOp() | ast.Compare() | ast.AugAssign() | ast.Expr():
            return True
        case ast.Attribute(attr=name):
            return name != "set_value"
        case ast.Subscript():
            return _is_brief(job, parent, depth)
        case ast.List() | ast.Tuple() | ast.keyword() if not _variable(job, node):
            return _is_brief(job, parent, depth)
        case ast.Call(func=function):
            api = job.names.called(parent)
            if VIEWS.fullmatch(api):
                return _is_brief(job, parent, depth)
            callees = bases(job.module.types.of(function))
            is_layer = any(name.startswith(("layer", "sequential", "object:")) for name in callees)
            is_read = ast.unparse(function).endswith(("set_value", "print", "float", "len"))
            return api.startswith(("fluid.", "numpy.", "paddle.")) or is_layer or is_read
    target = _variable(job, node)
    if not isinstance(target, ast.Name) or depth > 3 or len(job.names.uses(target)) > MOST:
        return False
    uses = [use for use in job.names.uses(target) if target in job.flow.reaching(use)]
    updates, loops = _updates(job, None), order.loops(source, node)
    first = bisect_left(updates, source.end(node))
    return all(
        order.dominates(source, source.statement(node), use)
        and bisect_left(updates, _last_moment(job, use, loops)) == first
        and _is_brief(job, use, depth + 1)
        for use in uses
    )


def _last_moment(job: Job, use: ast.AST, outer: set[ast.stmt]) -> int:
    """A use in a further loop comes after all that the loop does. Its calls cannot be followed."""
    return (
        len(job.source.text) + 1 if order.loops(job.source, use) - outer else job.source.start(use)
    )


@once_per_file
def _updates(job: Job, _: None) -> list[int]:
    """Where a tensor or an array may change, in order. The end of the text counts as one."""
    source = job.source
    found: list[ast.AST] = [*source.method_calls(*_UPDATES)]
    found += changes.of_tensors(source, job.names)
    found += changes.by_index_or_method(source) if job.is_2x else ()
    found += changes.of_arrays(source, job.names, job.flow)
    for call in source.all(ast.Call):
        callees = bases(job.module.types.of(call.func))
        found += [call] * any(name.startswith("def:") for name in callees)
    return sorted([*(source.end(source.statement(node)) for node in found), len(source.text)])
