"""Which optimizers reach a ``minimize``, and where else each one goes."""

import ast
from functools import cached_property
from typing import NamedTuple

from . import signatures
from .flow import Flow, Origin
from .names import Names
from .source import Source, is_literal, receiver

_LOOKS_ONLY = ("print", "isinstance", "type", "str", "repr")


class Reach(NamedTuple):
    built: list[Origin]
    """Calls of the fluid optimizer classes whose signatures we know."""
    unknown: bool
    """Whether anything else may arrive too."""
    wrapped: bool
    """Whether one passes through a wrapper, such as fleet's or mixed precision's."""


class Optimizers:
    def __init__(self, source: Source, names: Names, flow: Flow) -> None:
        self._source, self._names, self._flow = source, names, flow

    def is_constructor(self, node: ast.AST) -> bool:
        api = self._names.called(node)
        return api.startswith("fluid.optimizer.") and signatures.is_known(api)

    def reach(self, value: ast.AST, depth: int = 0) -> Reach:
        built, unknown, wrapped = [], False, False
        for origin in self._flow.origins(value):
            node = origin.node
            if self.is_constructor(node):
                built.append(origin)
            elif not is_literal(node, None):
                inner = [self.reach(a, depth + 1) for a in _passed(node)] if depth < 3 else []
                held = [reach for reach in inner if reach.built]
                wrapped = wrapped or bool(held) or self._is_wrapper(node)
                built += [found for reach in held for found in reach.built]
                unknown = unknown or len(held) != 1 or held[0].unknown
        return Reach(list(dict.fromkeys(built)), unknown or not built, wrapped)

    def _is_wrapper(self, node: ast.AST) -> bool:
        name = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
        return name.endswith(("decorate", "distributed_optimizer", "RecomputeOptimizer"))

    @cached_property
    def steps(self) -> list[ast.Call]:
        """The calls at which an optimizer applies its clip."""
        calls = self._source.method_calls("minimize", "apply_gradients", "apply_optimize")
        modules = ("scipy", "nlopt", "skopt")
        return [c for c in calls if not (self._names.api(receiver(c)) or "").startswith(modules)]

    def steps_of(self, origin: Origin) -> list[ast.Call]:
        return [step for step in self.steps if origin in self.reach(receiver(step)).built]

    def _is(self, value: ast.AST, constructor: ast.AST) -> bool:
        return constructor in self._flow.values(value)

    def uses(self, constructor: ast.AST) -> list[ast.Attribute]:
        """Every attribute of this optimizer that the file reads or sets."""
        return [a for a in self._source.all(ast.Attribute) if self._is(a.value, constructor)]

    def is_handed_over(self, constructor: ast.AST) -> bool:
        """Whether it is passed to code that is not in this file."""
        return any(
            self._is(argument, constructor)
            for call in self._source.all(ast.Call)
            if ast.unparse(call.func) not in _LOOKS_ONLY and not self._flow.callee(call)
            for argument in _passed(call)
        )

    def is_returned(self, constructor: ast.AST) -> bool:
        """Whether a function that this file never calls returns it."""
        return any(
            self._is(part, constructor)
            for node in self._source.all(ast.Return)
            if node.value and not self._flow.callers(self._source.scope(node))
            for part in getattr(node.value, "elts", [node.value])
        )


def _passed(node: ast.AST) -> list[ast.expr]:
    return [*node.args, *(k.value for k in node.keywords)] if isinstance(node, ast.Call) else []
