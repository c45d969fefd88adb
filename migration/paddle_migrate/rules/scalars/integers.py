"""Operators on integer tensors: the result stayed an integer, and mixed types were cast."""

import ast
from collections.abc import Iterator

from ...analysis import kinds, order
from ...analysis.kinds import INTEGERS, STATE, TENSORS
from ...analysis.signatures import is_starred, keyword
from ...job import Job, rule
from ...text.patch import Piece

_DIVISIONS: dict[type, str] = {ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"}
_OTHERS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Pow: "**"}
_COMPARISONS: dict[type, str] = {
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.Eq: "==", ast.NotEq: "!="},
}
_SYMBOLS = _DIVISIONS | _OTHERS | _COMPARISONS
_FUNCTIONS = {"div": "/", "floordiv": "//", "mod": "%"}
_SUMS = r"fluid\.layers\.(reduce_sum|cumsum|dot|trace)"
Operation = tuple[ast.expr | ast.AugAssign, ast.expr, type, ast.expr]


@rule()
def fix(job: Job) -> None:
    if not job.is_1x:
        return
    for node, left, operator, right in operations(job):
        if _differs(job, left, operator, right):
            with job.attempt(node):
                _keep(job, node, left, _SYMBOLS[operator], right)
    for call in job.names.calls(r"fluid\.layers\.elementwise_(div|floordiv|mod)"):
        x, y = keyword(call, "x", 0), keyword(call, "y", 1)
        is_simple = len(call.args) + len(call.keywords) == 2 and not is_starred(call)
        if x and y and is_simple and job.module.types.may_be(x, INTEGERS):
            with job.attempt(call):
                _keep(job, call, x, _FUNCTIONS[job.names.called(call).rpartition("_")[2]], y)
                job.claim(call)
    for call in job.names.calls(r"fluid\.layers\.exp"):
        found = _type_of_input(job, call)
        if not found or found & INTEGERS:
            with job.attempt(call):
                job.edit.rename(call, job.helper("exp_1x"))
                job.claim(call)
                job.report(call, "integers.exp")
    for call in job.names.calls(_SUMS) if job.target.has_zero_dim else ():
        if _type_of_input(job, call) == {"int32"}:
            with job.attempt(call):
                job.edit.replace(call, job.edit.span(call), ".astype(paddle.int32)")
                job.report(call, "integers.sum")


def _type_of_input(job: Job, call: ast.Call) -> set[str]:
    value = keyword(call, "x", 0) or keyword(call, "input")
    return kinds.bases(job.module.types.of(value)) & TENSORS if value else set()


def mixes_types(job: Job) -> bool:
    """Whether two tensors that meet may differ in type, which only a static graph allowed."""
    for _, left, _, right in operations(job):
        sides = [kinds.bases(job.module.types.of(side)) & TENSORS for side in (left, right)]
        found = {"float32" if base == STATE else base for side in sides for base in side}
        if all(sides) and (len(found) > 1 or "untyped" in found):
            return True
    return False


def operations(job: Job) -> Iterator[Operation]:
    source = job.source
    found: list[Operation] = [(n, n.left, type(n.op), n.right) for n in source.all(ast.BinOp)]
    found += ((n, n.target, type(n.op), n.value) for n in source.all(ast.AugAssign))
    found += (
        (n, n.left, type(n.ops[0]), n.comparators[0])
        for n in source.all(ast.Compare)
        if len(n.ops) == 1
    )
    return (operation for operation in found if operation[2] in _SYMBOLS)


def _differs(job: Job, left: ast.expr, operator: type, right: ast.expr) -> bool:
    types = job.module.types
    if isinstance(left, ast.JoinedStr) or isinstance(getattr(left, "value", None), str):
        return False
    tensor, other = (left, right) if types.may_be(left) else (right, left)
    if not types.may_be(tensor, INTEGERS):
        return False
    if operator in _DIVISIONS:
        return True
    floats = list(_floats(job, other))
    if operator in _COMPARISONS:
        if types.may_be(tensor, INTEGERS - {"untyped"}) and _may_be_a_fraction(job, other):
            return True
        # `x > 0.5` is `x > 0` for any integer.
        is_above = (operator in (ast.Gt, ast.LtE)) == (tensor is left)
        is_safe = is_above and operator not in (ast.Eq, ast.NotEq)
        return any(n % 1 and not (is_safe and n > 0) for n in floats)
    # Fluid refused to add or multiply by a fraction, so there the tensor holds floats.
    return any(operator is ast.Pow or not n % 1 for n in floats)


def _may_be_a_fraction(job: Job, node: ast.AST, depth: int = 0) -> bool:
    """Whether it is a number that is not written out, and that nothing shows to be whole."""
    if job.module.types.may_be(node):
        return False
    for value in job.flow.values(node):
        match value:
            case ast.Constant(value=number) | ast.UnaryOp(operand=ast.Constant(value=number)):
                if depth and isinstance(number, float):
                    return True
            case ast.BinOp(left=left, op=operator, right=right) if depth < 6:
                sides = (_may_be_a_fraction(job, side, depth + 1) for side in (left, right))
                if isinstance(operator, ast.Div) or any(sides):
                    return True
            case ast.Call(func=ast.Name(id="int" | "len" | "round")):
                pass
            case ast.Subscript(value=ast.Attribute(attr="shape")):
                pass
            case _:
                return True
    return False


def _floats(job: Job, node: ast.AST) -> Iterator[float]:
    """The floats that it may be. One that is computed counts as whole."""
    for value in job.flow.values(node):
        match value:
            case ast.Constant(value=float(number)):
                yield number
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=float(number))):
                yield -number
            case ast.Call(func=ast.Name(id="float")):
                yield 1.0


def _keep(
    job: Job, node: ast.expr | ast.AugAssign, left: ast.expr, symbol: str, right: ast.expr
) -> None:
    edit, source = job.edit, job.source
    around = [outer for outer in source.ancestors(node) if isinstance(outer, ast.JoinedStr)]
    quote = "'" if around and source.code[source.end(around[-1]) - 1] == '"' else '"'
    pieces: list[Piece] = [f"{job.helper('old_arithmetic')}(", edit.span(left)]
    pieces += f", {quote}{symbol}{quote}, ", edit.span(right), ")"
    if isinstance(node, ast.AugAssign):
        if any(isinstance(part, ast.Call) for part in ast.walk(left)):
            return job.report(node, "integers.in-place")
        pieces[:0] = order.path(left) or ast.unparse(left), " = "
    edit.replace(node, *pieces)
    job.report(node, "integers.kept")
