"""The calls of Paddle 2 whose results had shape [1] up to 2.4, and now have no dimension."""

import ast
import re

from ...analysis import kind_paddle, order
from ...analysis.arrays import is_numpy
from ...analysis.kinds import ARRAY, FETCHED
from ...analysis.scalars import Lost
from ...analysis.signatures import is_starred, keyword
from ...job import Job
from ...mapping.conditions import Unknown, literal
from ...text.source import is_literal, is_none, receiver
from .ranks import least_rank, may_be_a_vector

# The places of `axis` and `keepdim`, after the tensor.
_REDUCTIONS = {
    **dict.fromkeys(("mean", "max", "min", "amax", "amin", "prod", "all", "any"), (0, 1)),
    **dict.fromkeys(("logsumexp", "median", "argmax", "argmin", "count_nonzero"), (0, 1)),
    **dict.fromkeys(("sum", "nansum", "std", "var"), (0, 2)),
    "norm": (1, 2),
}
_WHOLE = ("numel", "dist", "allclose", "equal_all", "accuracy")
_PRODUCTS = ("dot", "inner", "matmul", "cosine_similarity")
_LOSS = re.compile(r"(?!log_|dice_)\w+_loss|(binary_|margin_)?cross_entropy(_with_logits)?|kl_div")


def lost(job: Job, call: ast.Call) -> Lost | None:
    """None for a call that is not known to make a tensor."""
    api, types = job.names.called(call), job.module.types
    if api:
        is_known = kind_paddle.FUNCTIONS.fullmatch(api)
        return _of_function(job, call, api.rpartition(".")[2]) if is_known else None
    if types.may_be(call.func, "loss"):
        made = map(job.names.called, job.flow.values(call.func))
        plain = (not keyword(v, "reduction") for v in _calls(job.flow.values(call.func)))
        return Lost.YES if all(m.endswith("Loss") for m in made) and all(plain) else Lost.MAYBE
    name = getattr(call.func, "attr", "")
    if name not in kind_paddle.METHODS or job.flow.callee(call):
        return None
    tensor = receiver(call)
    if not types.may_be(tensor) or is_numpy(job.names, job.flow, tensor):
        return None
    found = _of_operator(job, call, name, tensor, 0)
    return min(found, Lost.MAYBE) if types.may_be(tensor, frozenset({ARRAY, FETCHED})) else found


def _calls(values: list[ast.AST]) -> list[ast.Call]:
    return [value for value in values if isinstance(value, ast.Call)]


def _of_function(job: Job, call: ast.Call, name: str) -> Lost:
    if _LOSS.fullmatch(name):
        given = keyword(call, "reduction")
        texts = [a for a in call.args if isinstance(getattr(a, "value", None), str)]
        if any(is_literal(text, "none") for text in (given, *texts)):
            return Lost.NO
        is_sure = isinstance(given, ast.Constant) if given else len(call.args) - len(texts) <= 2
        return Lost.YES if is_sure and not is_starred(call) else Lost.MAYBE
    if name == "to_tensor":
        return _of_number(job, keyword(call, "data", 0))
    return _of_operator(job, call, name, keyword(call, "x", 0), 1)


def _of_operator(job: Job, call: ast.Call, name: str, tensor: ast.expr | None, first: int) -> Lost:
    if name in _WHOLE:
        return Lost.YES
    if name in _PRODUCTS:
        sides = tensor, keyword(call, "y", first)
        is_dot = name != "matmul" and all(s and least_rank(job, s) < 2 for s in sides)
        are_vectors = all(side and may_be_a_vector(job, side) for side in sides)
        is_along_rows = name == "cosine_similarity" and not keyword(call, "axis", 2)
        return Lost.MAYBE if (is_dot or are_vectors) and not is_along_rows else Lost.NO
    if name not in _REDUCTIONS:
        return Lost.NO
    places = zip(("axis", "keepdim"), _REDUCTIONS[name], strict=True)
    axis, keep = (keyword(call, word, first + place) for word, place in places)
    if is_literal(keep, True):
        return Lost.NO
    if axis is None or is_none(axis):
        return Lost.YES if not keep and not is_starred(call) else Lost.MAYBE
    if name.startswith("arg"):
        return Lost.NO  # Along its only axis, it had no dimension then either.
    try:
        written = literal(axis)
    except Unknown:
        return Lost.MAYBE
    axes = list(written) if isinstance(written, list | tuple) else [written]
    may_be_all = all(isinstance(n, int) and -len(axes) <= n < len(axes) for n in axes)
    return Lost.MAYBE if may_be_all and tensor and least_rank(job, tensor) <= len(axes) else Lost.NO


def _of_number(job: Job, data: ast.expr | None) -> Lost:
    """A number became a tensor of shape [1]. An array with no dimension stayed so."""
    found = [_is_number(job, value) for value in job.flow.values(data)] if data else [False]
    return Lost.YES if all(found) else Lost.NO if set(found) == {False} else Lost.MAYBE


def _is_number(job: Job, node: ast.AST) -> bool | None:
    match node:
        case ast.Constant() | ast.UnaryOp(operand=ast.Constant()):
            return True
        case ast.Call(func=function) if order.path(function) in ("float", "int", "len"):
            return True
        case ast.List() | ast.Tuple() | ast.ListComp():
            return False
        case ast.Subscript(slice=ast.Slice()):
            return False
        case ast.Call(
            func=ast.Attribute(attr="array" | "asarray" | "astype" | "stack" | "reshape")
        ):
            return False
    types = job.module.types
    if isinstance(node, ast.Subscript | ast.BinOp):
        return None if least_rank(job, getattr(node, "value", node)) < 2 else False
    is_array = types.may_be(node, frozenset({ARRAY, FETCHED})) or types.may_be(node)
    return False if is_array else None
