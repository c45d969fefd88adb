"""The calls of a file whose callee the index has: functions, classes, bases and methods."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...api import index, signature
from ...api.evidence import in_full
from ...job import Job
from ...module import OTHER_FRAMEWORKS
from ...text.source import Function, receiver
from . import fates

_TENSOR, _LAYER = "paddle.Tensor", "paddle.nn.Layer"
_OPTIMIZER, _SCHEDULER = "paddle.optimizer.Optimizer", "paddle.optimizer.lr.LRScheduler"
# Which methods a program has depends on the IR, and not only on the release.
_CLASSES = (
    *(_TENSOR, _LAYER, _OPTIMIZER, _SCHEDULER, "paddle.amp.GradScaler", "paddle.Model"),
    *("paddle.static.Executor", "paddle.inference.Config"),
)
_OF_OTHER_RULES = ("sublayers", "named_sublayers", "minimize")
_ONLY_OF_TENSORS = ("uniform_",)


class Callee(NamedTuple):
    call: ast.Call
    path: str
    new: str
    """Its name on the target."""
    is_bound: bool = False


def functions(job: Job) -> Iterator[Callee]:
    for use in fates.uses(job):
        call = job.source.parent[use.node]
        if isinstance(call, ast.Call) and call.func is use.node and (new := _now(job, use.path)):
            yield Callee(call, use.path, new)


def _now(job: Job, path: str) -> str | None:
    return fates.new_name(job, path) if fates.is_gone(job, path) else path


def bases(job: Job) -> Iterator[Callee]:
    """``super().__init__(...)`` in a class of one base, and calls of one that inherits it."""
    starts = defaultdict(list)
    for call in job.source.method_calls("__init__"):
        starts[_is_super(receiver(call)) and job.flow.owner(call)].append(call)
    for cls in job.source.all(ast.ClassDef):
        path = in_full(job.names.dotted(cls.bases[0]) or "") if len(cls.bases) == 1 else ""
        if not path.startswith("paddle.") or fates.is_elsewhere(path):
            continue
        calls = starts[cls]
        if "__init__" not in (member.name for member in cls.body if isinstance(member, Function)):
            calls = job.flow.instances(cls)
        if new := _now(job, path):
            yield from (Callee(call, path, new) for call in calls)


def _is_super(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == "super"


def methods(job: Job) -> Iterator[Callee]:
    """Those whose receiver is evident, or whose name or keywords only one class has."""
    own = {function.name for function in job.source.functions} | set(_OF_OTHER_RULES)
    for cls in _CLASSES:
        for call in job.source.method_calls(*(set(index.members(cls)) - own)):
            path = f"{cls}.{getattr(call.func, 'attr', '')}"
            if job.names.dotted(call.func) or not fates.having(job, path):
                continue
            if fates.is_elsewhere(path) or not _has_changed(job, path):
                continue
            if _is_instance(job, receiver(call), cls) or _is_distinctive(job, call, path):
                yield Callee(call, path, path, is_bound=True)


def _has_changed(job: Job, path: str) -> bool:
    entries = (index.find(path, release) for release in (*fates.having(job, path), job.target))
    return len({entry and (entry.takes or "") for entry in entries}) > 1


def _is_instance(job: Job, node: ast.expr, cls: str) -> bool:
    if cls == _TENSOR:
        return job.module.types.may_be(node) and job.modes.at(node) != "static"
    if isinstance(node, ast.Name) and node.id == "self":
        made = [_class_of_own(job, job.flow.owner(node))]
    else:
        made = [
            _class_of(job.names.called(value)) or _class_of_own(job, job.flow.instance_of(value))
            for value in job.flow.values(node)
        ]
    return set(made) == {cls}


def _class_of_own(job: Job, cls: ast.ClassDef | None) -> str | None:
    found = (job.names.api(base) for member in job.flow.lineage(cls) for base in member.bases)
    return next(filter(None, (_class_of(api or "") for api in found)), None)


def _class_of(api: str) -> str | None:
    """The recorded class whose methods an instance of this one has."""
    home, _, name = api.rpartition(".")
    if api in _CLASSES or not name[:1].isupper():
        return api if api in _CLASSES else None
    if api == "fluid.dygraph.Layer" or (home == "paddle.nn" and not name.startswith("ClipGrad")):
        return _LAYER
    return {"paddle.optimizer": _OPTIMIZER, "paddle.optimizer.lr": _SCHEDULER}.get(home)


def _is_distinctive(job: Job, call: ast.Call, path: str) -> bool:
    if path.rpartition(".")[2] in _ONLY_OF_TENSORS:
        loaded = {job.names.imported(a).partition(".")[0] for a in job.source.all(ast.alias)}
        return not loaded & OTHER_FRAMEWORKS
    new = signature.of(index.find(path, job.target))
    olds = [signature.of(index.find(path, source)) for source in job.releases]
    long = (given.arg for given in call.keywords if given.arg and "_" in given.arg)
    return any(new and not new.knows(k) and any(o and k in o.defaults for o in olds) for k in long)
