"""Whether a file shows a use of a value that needs its dimension.

This is for values of Paddle 2 that may have had shape [1], and far more often had several axes.
"""

import ast
import re

from ..text.source import is_literal, is_none
from .scalar_uses import Path, ScalarUses
from .scalars import KEEPS_SHAPE, NUMPY_KEEPS
from .signatures import keyword

_JOINS = re.compile(r"(paddle|numpy|fluid\.layers)\.(v?stack|concat(enate)?|(as)?array|to_tensor)")
_RESHAPES = re.compile(r"(paddle|fluid\.layers)\.(un)?squeeze|numpy\.(expand_dims|append)")


class ShownUses(ScalarUses):
    _if_unseen = True

    def _indexed(self, item: ast.Subscript, path: Path) -> bool:
        places = getattr(item.slice, "elts", [item.slice])
        adds_an_axis = any(map(is_none, places)) and len(places) <= 2
        return super()._indexed(item, path) if path else not adds_an_axis

    def _attribute(self, use: ast.Attribute, path: Path) -> bool:
        if not path and use.attr in ("unsqueeze", "tolist"):
            return False
        return super()._attribute(use, path)

    def _passed(self, call: ast.Call, value: ast.AST, path: Path) -> bool:
        name = self._names.called(call)
        if path and _JOINS.fullmatch(name):
            axis = keyword(call, "axis", 1) if "concat" in name else None
            return bool(axis) and not (is_literal(axis, 0) or isinstance(axis, ast.UnaryOp))
        if not path and _RESHAPES.fullmatch(name):
            return False
        is_followed = KEEPS_SHAPE.fullmatch(name) or NUMPY_KEEPS.fullmatch(name)
        if is_followed or self._flow.callee(call) or ast.unparse(call.func).endswith(".append"):
            return super()._passed(call, value, path)
        return True
