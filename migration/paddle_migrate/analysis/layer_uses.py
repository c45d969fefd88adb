"""How a layer is used: where it is called, and on input of what rank."""

import ast
import re

from ..errors import Unsure
from ..job import Job
from ..project.plan import WALKERS
from . import order
from .signatures import keyword

# BatchNorm1D takes two or three dimensions. Each class raises on a wrong rank.
_RANKS = {
    r".+\.(Conv2D\w*|\w*Pool2D)|fluid\.layers\.(conv2d\w*|pool2d)": 2,
    r".+\.Conv3D\w*|fluid\.layers\.(conv3d\w*|pool3d)": 3,
    r"(fluid\.dygraph|paddle\.nn)\.(Linear|FC)|fluid\.layers\.fc": 1,
}
_BY_DIMENSIONS = {2: 1, 3: 1, 4: 2, 5: 3}
_KEEPS_RANK = r"(fluid\.layers|paddle|paddle\.nn\.functional)\.(\w*elu6?|tanh|sigmoid|dropout)"
# It gives the name that is looked up, or "" for one that is not written out.
_GETATTR = re.compile(r"""\bgetattr\([^,]+,\s*(?:["'](\w+)["']\s*[,)])?""")
_SEES_OUTPUT = ("forward", "__call__", "register_forward_post_hook")


def _unsure() -> Unsure:
    return Unsure("batch-norm-plain.unsynchronised")


def _target(job: Job, layer: ast.Call) -> ast.expr | None:
    parent = job.source.parent[layer]
    if isinstance(parent, ast.Assign) and len(parent.targets) == 1:
        return parent.targets[0] if order.path(parent.targets[0]) else None
    return None


def _is_reached_unseen(job: Job, attribute: str) -> bool:
    elsewhere = frozenset() if job.plan.is_alone else job.plan.links.attributes
    if attribute in elsewhere or any(w in elsewhere or job.flow.attributes[w] for w in WALKERS):
        return True
    looked_up = job.module.remembered(_GETATTR, lambda: set(_GETATTR.findall(job.source.code)))
    return attribute in looked_up or "" in looked_up


def direct_calls(job: Job, layer: ast.Call) -> tuple[ast.expr, list[ast.Call]]:
    """The layer's one name and its calls, if nothing else in the project can run it."""
    source, target = job.source, _target(job, layer)
    if target is None:
        raise _unsure()
    loads: list[ast.expr]
    if isinstance(target, ast.Attribute):
        owner = job.flow.owner(target)
        loads = [*job.flow.of_self(target.attr, job.flow.relatives(owner))]
        loads += job.flow.of_others(target.attr)
        if _is_reached_unseen(job, target.attr):
            raise _unsure()
    else:
        assert isinstance(target, ast.Name)
        is_importable = source.scope(target) is source.tree and not job.plan.is_alone
        if is_importable or len(job.names.bindings(target.id, target)) > 1:
            raise _unsure()
        loads = list(job.names.uses(target))
    calls = []
    for load in (load for load in loads if load is not target):
        parent = source.parent[load]
        if isinstance(parent, ast.Call) and parent.func is load:
            if order.path(load) != order.path(target):
                raise _unsure()
            calls.append(parent)
        elif not isinstance(parent, ast.Attribute) or parent.attr in _SEES_OUTPUT:
            raise _unsure()
    if not calls:
        raise _unsure()
    return target, calls


def rank(job: Job, layer: ast.Call) -> int:
    """The 1, 2 or 3 of BatchNorm1D, 2D and 3D, from the layer that feeds this one."""
    parent = job.source.parent[layer]
    if isinstance(parent, ast.Call) and job.names.called(parent).endswith(".Sequential"):
        earlier = parent.args[: parent.args.index(layer)] if layer in parent.args else []
        ranks = {_of_api(job.names.called(earlier[-1])) if earlier else None}
    else:
        calls = job.flow.calls_of(layer)
        ranks = {found for call in calls for found in _of_input(job, call, 0)}
    if len(ranks) != 1 or (only := ranks.pop()) is None:
        raise _unsure()
    return only


def _of_api(api: str) -> int | None:
    return next((found for pattern, found in _RANKS.items() if re.fullmatch(pattern, api)), None)


def _of_input(job: Job, call: ast.Call, depth: int) -> set[int | None]:
    given = keyword(call, "input", 0)
    if given is None or depth > 5:
        return {None}
    return {found for value in job.flow.values(given) for found in _of_value(job, value, depth)}


def _of_value(job: Job, value: ast.AST, depth: int) -> set[int | None]:
    if not isinstance(value, ast.Call):
        return {None}
    if api := job.names.called(value):
        shape = keyword(value, "shape", 1) if api.endswith(".reshape") else None
        if isinstance(shape, ast.List | ast.Tuple):
            spread = any(isinstance(size, ast.Starred) for size in shape.elts)
            return {None if spread else _BY_DIMENSIONS.get(len(shape.elts))}
        return (
            _of_input(job, value, depth + 1) if re.fullmatch(_KEEPS_RANK, api) else {_of_api(api)}
        )
    return {_of_api(job.names.called(layer)) for layer in job.flow.values(value.func)}
