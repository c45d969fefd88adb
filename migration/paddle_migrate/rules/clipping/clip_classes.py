"""``GradClipBy*`` and ``GradientClipBy*`` become ``paddle.nn.ClipGradBy*``."""

import ast
import re

from ...analysis.signatures import Arguments
from ...errors import Unsure
from ...job import Job, rule
from ...text.patch import Piece
from ...text.source import is_none
from . import clip_changes, minimize_clip, need_clip, param_attr_clip, set_clip
from .kinds import CLASSES

_KEYWORDS = {
    "max": "max",
    "max_value": "max",
    "min": "min",
    "min_value": "min",
    "clip_norm": "clip_norm",
    "max_global_norm": "clip_norm",
    "group_name": "group_name",
    "auto_skip_clip": "auto_skip_clip",
}
_OLD_ATTRIBUTES = ("max_global_norm", "min_value", "max_value")


@rule(set_clip.fix, minimize_clip.fix, param_attr_clip.fix)
def fix(job: Job) -> None:
    for node, api in job.names.references:
        match = re.fullmatch(CLASSES, api)
        if match and not job.is_discarded(node):
            parent = job.source.parent[node]
            with job.attempt(node):
                if isinstance(parent, ast.Call) and parent.func is node:
                    _rewrite_call(job, parent, match[1])
                else:
                    _rewrite_mention(job, node, api, match[1])
        elif api == "fluid.clip" and _is_looked_into(job, node):
            with job.attempt(node):
                job.edit.replace(node, f"{job.helper('clip_classes')}()")
                job.report(node, "mapping.namespace", api=api)


def _is_looked_into(job: Job, module: ast.expr) -> bool:
    """As in ``getattr(fluid.clip, kind)(limit)``. Today's classes take no ``need_clip``."""
    match job.source.parent[module]:
        case ast.Call(func=ast.Name(id="getattr"), args=[owner, _]):
            return owner is module and "need_clip" not in job.source.code
    return False


def _rewrite_call(job: Job, call: ast.Call, by: str) -> None:
    arguments = job.arguments(call)
    bounds = _bounds(arguments)
    for name in _OLD_ATTRIBUTES:
        if any(call in job.flow.values(use.value) for use in job.flow.attributes[name]):
            raise Unsure("clip-class.attribute", name=name)
    if not is_none(arguments.get("need_clip")) and not job.is_discarded(arguments["need_clip"]):
        need_clip.to_flags(job, call, arguments["need_clip"])
    pieces: list[Piece] = []
    for name, value in bounds:
        pieces += [", " * bool(pieces), f"{name}=", *job.edit.copy(value)]
    new = clip_changes.subclass(job, call, by) or f"paddle.nn.ClipGradBy{by}"
    job.edit.replace(call, f"{new}(", *pieces, ")")
    job.report(call, "clip-class.renamed", new=new)


def _bounds(arguments: Arguments) -> list[tuple[str, ast.expr]]:
    given = {new: arguments[old] for old, new in _KEYWORDS.items() if old in arguments}
    if "min_value" in arguments and is_none(given.get("max")):
        raise Unsure("clip-class.one-bound")
    return [(name, value) for name, value in given.items() if name != "min" or not is_none(value)]


def _rewrite_mention(job: Job, node: ast.expr, api: str, by: str) -> None:
    """The class itself, in ``isinstance``, a table, an alias or a list of bases."""
    parent = job.source.parent[node]
    if job.names.is_alias(node):
        return  # Its calls are rewritten in full, and then it goes with the unused imports.
    outer = job.source.parent[parent] if isinstance(parent, ast.Tuple) else parent
    tested = isinstance(outer, ast.Call) and ast.unparse(outer.func) == "isinstance"
    same_arguments = api.startswith("fluid.clip.") or by == "Norm"
    exempts = any(keyword.arg == "need_clip" for keyword in job.source.all(ast.keyword))
    is_same = tested or (same_arguments and not exempts and not isinstance(parent, ast.ClassDef))
    if not is_same and job.releases[0].is_1x:
        raise Unsure("clip-class.indirect", new=f"paddle.nn.ClipGradBy{by}")
    job.edit.replace(node, f"paddle.nn.ClipGradBy{by}")
    job.report(node, "clip-class.renamed", new=f"paddle.nn.ClipGradBy{by}")
