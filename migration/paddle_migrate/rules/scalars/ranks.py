"""How many dimensions a tensor has at least, by the call that made it."""

import ast
import re

from ...analysis.signatures import keyword
from ...job import Job

_MATRICES = re.compile(
    r"fluid\.(layers\.(fc|mul|embedding|conv\w+|pool\w+|softmax\w*|cross_entropy|stack|unsqueeze"
    r"|transpose|one_hot|expand|batch_norm)|embedding|one_hot|dygraph\.(Linear|Embedding|Conv\w+))"
    r"|paddle\.(nn\.(functional\.)?(?i:embedding|conv\w+|\w*pool\w+|\w*batch_?norm\w*|one_hot)"
    r"|stack|unsqueeze|transpose|bmm|mm|static\.nn\.\w+)"
)
_SAME_RANK = re.compile(
    r"astype|cast|detach|clone|exp|log|abs|sqrt|square|pow|clip|relu|tanh|sigmoid|(log_)?softmax"
    r"|dropout|normalize|to_tensor|multiply|add|subtract|matmul"
)


def least_rank(job: Job, node: ast.AST, depth: int = 0) -> int:
    """The least that it may be."""
    ranks = (_rank_made(job, value, depth + 1) for value in job.flow.values(node))
    return job.module.remembered((least_rank, node, depth), lambda: min(ranks))


def _rank_made(job: Job, node: ast.AST, depth: int) -> int:
    if depth > 4:
        return 1
    if isinstance(node, ast.BinOp):
        return max(least_rank(job, node.left, depth), least_rank(job, node.right, depth))
    if not isinstance(node, ast.Call):
        return 1
    api = job.names.called(node)
    if re.fullmatch(r"(fluid(\.layers)?|paddle(\.static)?)\.(data|reshape)", api):
        return len(getattr(keyword(node, "shape", 1), "elts", [0]))
    if job.is_2x and (rank := _rank_since_2(job, node, api, depth)):
        return rank
    made = [api] if api else map(job.names.called, job.flow.values(node.func))
    return 1 + all(map(_MATRICES.fullmatch, made))


def _rank_since_2(job: Job, call: ast.Call, api: str, depth: int) -> int:
    """0 if nothing shows it."""
    name = getattr(call.func, "attr", "")
    tensor = keyword(call, "x", 0) if api else getattr(call.func, "value", None)
    if name in ("zeros", "ones", "full", "rand", "randn") or (name == "reshape" and not api):
        return len(getattr(keyword(call, "shape", 0), "elts", call.args))
    if name in ("unsqueeze", "transpose", "t") and not api:
        return 2
    return least_rank(job, tensor, depth) if tensor and _SAME_RANK.fullmatch(name) else 0


def may_be_a_vector(job: Job, node: ast.AST) -> bool:
    """Products are nearly all of matrices, so this asks for a sign of a vector."""
    for value in job.flow.values(node):
        if isinstance(value, ast.Subscript):
            return not any(isinstance(part, ast.Slice) for part in ast.walk(value.slice))
        if isinstance(value, ast.Call):
            shapes = [*value.args, *(k.value for k in value.keywords if k.arg == "shape")]
            if job.names.called(value).startswith("fluid.layers.reduce_") or any(
                isinstance(shape, ast.List) and len(shape.elts) == 1 for shape in shapes
            ):
                return True
            if job.names.called(value).endswith(("to_variable", "squeeze", "to_tensor")):
                return True
    return False
