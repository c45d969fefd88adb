"""The names that a table may use. Any other is an error when the table loads."""

import ast
import builtins
from collections.abc import Container

from .. import helpers
from ..releases import LAST_FLUID, LATEST

QUESTIONS = (
    *("target", "source", "graph", "in_layer", "in_project", "file_has", "has_one_mode"),
    *("has_unnamed_state", "has_sequences", "gains", "loses"),
    *("passes_gradient", "gives_only_sizes"),
    *("given", "is_literal", "is_array", "may_be_a_tensor", "is_list", "elements", "shows"),
    *("is_whole", "may_be_false", "by_position"),
)
_OF_A_PARAMETER = QUESTIONS[QUESTIONS.index("given") :]


def check(row: str, code: ast.expr, parameters: Container[str], is_template: bool = False) -> None:
    """Raises ValueError for a name that a condition or a template cannot mean."""
    nodes = list(ast.walk(code))
    known = {*QUESTIONS, *(node.arg for node in nodes if isinstance(node, ast.arg))}
    known |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    for node in nodes:
        match node:
            case ast.Name(id=name) if name not in known and name not in parameters:
                is_code = (
                    name in ("omit", "self", "fluid")
                    or name in helpers.MODULES
                    or name in helpers.homes()
                )
                if not hasattr(builtins, name) and not (is_template and is_code):
                    raise ValueError(f"the row {row} uses {name}, which is not defined")
            case ast.Attribute(value=ast.Name(id="target"), attr=name):
                if "target" not in parameters and not hasattr(LATEST, name):
                    raise ValueError(f"the row {row} uses target.{name}, which is not defined")
            case ast.Attribute(value=ast.Name(id="source"), attr=name):
                if "source" not in parameters and not hasattr(LAST_FLUID, name):
                    raise ValueError(f"the row {row} uses source.{name}, which is not defined")
            case ast.Compare(left=ast.Name(id="target")) if "target" not in parameters:
                raise ValueError(f"the row {row} compares the target; ask what it can do")
            case ast.Compare(left=ast.Name(id="graph"), comparators=[ast.Constant(value=mode)]):
                if mode not in ("static", "dygraph", None):
                    raise ValueError(f"the row {row} uses the mode {mode!r}, which is not defined")
            case ast.Call(
                func=ast.Name(id="gains" | "loses"), args=[ast.Constant(value=str(name))]
            ):
                if not hasattr(LATEST, name):
                    raise ValueError(f"the row {row} asks about {name}, which is not defined")
            case ast.Call(func=ast.Name(id=ask), args=[ast.Constant(value=str(name)), *_]):
                if ask in _OF_A_PARAMETER and name not in parameters:
                    raise ValueError(f"the row {row} asks about {name}, which is not defined")
