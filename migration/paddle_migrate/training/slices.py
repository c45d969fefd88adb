"""The statements of a function from which a tensor is computed, so that gradients reach them."""

import ast
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..analysis.flow import Flow
from ..analysis.names import Names
from ..text.source import Source

_CUTS = {
    "numpy",
    "detach",
    "gradient",
    "shape",
    "dtype",
    "float",
    "int",
    "len",
    "range",
    "accuracy",
}
_MOST = 64
"""The nearest statements that are followed, which keeps the time linear."""


class Edge(NamedTuple):
    use: ast.Name
    binding: ast.AST


class Slices:
    def __init__(self, source: Source, names: Names, flow: Flow) -> None:
        self._source, self._names, self._flow = source, names, flow

    def parts(self, node: ast.AST) -> Iterator[ast.AST]:
        """The parts of an expression whose gradient it passes on."""
        function = getattr(node, "func", node)
        name = getattr(function, "attr", None) or (function is not node and _id(function))
        if name in _CUTS or self._names.called(node).startswith("numpy."):
            return
        if isinstance(node, ast.Name | ast.Constant):
            yield node
            return
        yield node
        for child in ast.iter_child_nodes(node):
            if isinstance(node, ast.Call) and child is function:
                if isinstance(child, ast.Attribute):
                    yield from self.parts(child.value)
            elif isinstance(child, ast.expr | ast.keyword | ast.comprehension):
                yield from self.parts(child)

    def value(self, binding: ast.AST) -> list[ast.AST]:
        """What a variable is computed from there."""
        if isinstance(binding, ast.Call):
            return [*binding.args]
        if not isinstance(binding, ast.Name):
            return []
        match self._source.statement(binding):
            case ast.Assign(value=value) | ast.For(iter=value):
                return [value]
            case ast.AugAssign(value=value):
                return [value, binding]
        return []

    def edges(self, roots: Iterable[ast.AST]) -> list[Edge]:
        """Each variable that the roots depend on, with each assignment or ``append`` to it."""
        pending, seen, found = deque(roots), set[ast.AST](), []
        while pending and len(seen) < _MOST:
            for use in (
                part for part in self.parts(pending.popleft()) if isinstance(part, ast.Name)
            ):
                for binding in self._sources(use):
                    found.append(Edge(use, binding))
                    if binding not in seen:
                        seen.add(binding)
                        pending += self.value(binding)
        return found

    def _sources(self, use: ast.Name) -> Iterator[ast.AST]:
        source = self._source
        for binding in self._flow.reaching(use)[:_MOST]:
            yield binding
            if isinstance(binding, ast.Name) and any(
                isinstance(value, ast.List) for value in self.value(binding)
            ):
                for other in self._names.uses(use)[:_MOST]:
                    method = source.parent[other]
                    if getattr(method, "attr", "") in ("append", "extend"):
                        yield source.parent[method]


def _id(node: ast.AST) -> str | None:
    return node.id if isinstance(node, ast.Name) else None
