"""Whether a value is certainly NumPy's, and not a tensor, and the type of its elements."""

import ast
import re

from .flow import Flow
from .names import Names

_TYPE = re.compile(r"(float16|float32)|(float|float64|double)|(int32)|(u?int\d*)|bool")
_DRAWN = ("rand", "randn", "random", "uniform", "normal", "zeros", "ones", "eye", "linspace")
_SAME_TYPE = ("reshape", "transpose", "copy", "flatten", "ravel", "squeeze", "swapaxes")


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


def named_type(flow: Flow, call: ast.Call) -> str | None:
    """The type that a call's arguments spell out, under its name in ``kinds``."""
    for given in (*call.args[-3:], *(k.value for k in call.keywords if k.arg == "dtype")):
        value, *others = flow.values(given) if isinstance(given, ast.Name) else [given]
        text = getattr(value, "attr", None) or getattr(value, "id", None)
        text = value.value if isinstance(value, ast.Constant) else text
        if isinstance(text, str) and not others and (found := _TYPE.fullmatch(text)):
            return ("bool", "float32", "float64", "int32", "int64")[found.lastindex or 0]
    return None


def types_of_array(names: Names, flow: Flow, node: ast.AST, depth: int = 0) -> set[str]:
    """Those that its elements may have."""
    if depth > 6:
        return {"untyped"}
    return {kind for v in flow.values(node) for kind in _types_of(names, flow, v, depth + 1)}


def _types_of(names: Names, flow: Flow, node: ast.AST, depth: int) -> set[str]:
    match node:
        case ast.Call() if dtype := named_type(flow, node):
            return {dtype}
        case ast.Call(func=ast.Attribute(value=whole, attr=name)) if is_numpy(names, flow, node):
            if name in _DRAWN and len(node.args) + len(node.keywords) < 2 + 9 * (name[0] in "rnu"):
                return {"float64"}
            if name in _SAME_TYPE and not names.called(node):
                return types_of_array(names, flow, whole, depth)
        case ast.Subscript(value=whole) | ast.Attribute(value=whole, attr="T"):
            return types_of_array(names, flow, whole, depth)
        case ast.BinOp(left=left):
            found = types_of_array(names, flow, left, depth)
            return found if found <= {"float32", "float64"} else {"untyped"}
    return {"untyped"}
