"""Whether a value is certainly NumPy's, and not a tensor."""

import ast

from .flow import Flow
from .names import Names


def is_numpy(names: Names, flow: Flow, node: ast.AST, depth: int = 0) -> bool:
    return depth < 12 and all(_is_made(names, flow, v, depth + 1) for v in flow.values(node))


def _is_made(names: Names, flow: Flow, node: ast.AST, depth: int) -> bool:
    def check(part: ast.AST) -> bool:
        return is_numpy(names, flow, part, depth)

    match node:
        case ast.Call() if api := names.called(node):
            return api.startswith("numpy.")
        case ast.Call(func=ast.Attribute(value=owner, attr=method)):
            # The methods of an array or of a random generator.
            return method == "numpy" or check(owner)
        case ast.Subscript(value=whole) | ast.UnaryOp(operand=whole):
            return check(whole)
        case ast.Attribute(value=whole, attr="T"):
            return check(whole)
        case ast.BinOp(left=left) | ast.Compare(left=left):
            return check(left) or (
                isinstance(left, ast.Constant) and check(getattr(node, "right", left))
            )
    return False
