"""Whether a value had shape [1] in fluid and has no dimension from 2.6, as a loss does."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from . import order
from .flow import Flow
from .names import Names, is_fluid
from .signatures import keyword
from .source import Function, Source, receiver

_KEEPS_SHAPE = re.compile(
    r"fluid\.layers\.(elementwise_\w+|scale|cast|assign|clip|pow|abs|exp|log|sqrt|square|sums?"
    r"|relu|sigmoid|tanh|reciprocal|rsqrt)"
)
_NUMPY_KEEPS = re.compile(r"numpy\.(array|asarray|copy|exp|log|sqrt|abs|round|around)")
_METHODS_KEEP = ("astype", "copy", "detach", "cpu", "round")


class Lost(IntEnum):
    NO = 0
    MAYBE = 1
    YES = 2


class Value(NamedTuple):
    lost: Lost
    is_tensor: bool = False
    """Whether it is known to be, or to come from, a tensor."""
    is_array: bool = False
    """Whether it has been copied out to NumPy."""


_OTHER, _UNKNOWN = Value(Lost.NO), Value(Lost.MAYBE)


class Scalars:
    def __init__(
        self, source: Source, names: Names, flow: Flow, of_row: Callable[[ast.Call], Lost]
    ) -> None:
        self._source, self._names, self._flow, self._of_row = source, names, flow, of_row
        self._known: dict[ast.AST, Value] = {}
        self._depth = 0

    def of(self, node: ast.AST) -> Value:
        if node not in self._known and self._depth < 25:
            self._known[node] = _UNKNOWN  # Ends a cycle, as in `total = total + loss`.
            self._depth += 1
            self._known[node] = _either(map(self._made, self._flow.values(node)))
            self._depth -= 1
        return self._known.get(node, _UNKNOWN)

    def _made(self, node: ast.AST) -> Value:
        parent = self._source.parent.get(node)
        match node:
            case ast.Call():
                return self._called(node)
            case ast.BinOp(left=left, right=right):
                return self._combined([left, right])
            case ast.UnaryOp(operand=operand) | ast.Attribute(value=operand, attr="name"):
                return self.of(operand)
            case ast.Subscript(value=whole, slice=index):
                place = index.value if isinstance(index, ast.Constant) else None
                return self.item(whole, place if isinstance(place, int) else None)
            case ast.Name() | ast.Attribute() if isinstance(parent, ast.AugAssign):
                added = self.of(parent.value)
                return added._replace(lost=min(added.lost, Lost.MAYBE))
            case ast.Name(ctx=ast.Store()):
                return self._unpacked(node)
            case ast.Constant() | ast.arg() | ast.Name() | ast.Attribute():
                return _UNKNOWN
        return _OTHER

    def _unpacked(self, target: ast.expr) -> Value:
        parent = self._source.parent[target]
        if isinstance(parent, ast.For | ast.comprehension):
            return self.item(parent.iter, None)
        if isinstance(parent, ast.Tuple | ast.List):
            outer, index = self._source.parent[parent], parent.elts.index(target)
            starred = any(isinstance(item, ast.Starred) for item in parent.elts)
            if isinstance(outer, ast.Assign):
                return self.item(outer.value, None if starred else index)
            looped = getattr(outer, "iter", None)
            if isinstance(looped, ast.Call) and order.path(looped.func) in ("zip", "enumerate"):
                index -= order.path(looped.func) == "enumerate"
                if 0 <= index < len(looped.args):
                    return self.item(looped.args[index], None)
        return _UNKNOWN

    def _combined(self, operands: Iterable[ast.AST]) -> Value:
        """Broadcast together. An operand that nothing shows to be a tensor may be a number."""
        values = [self.of(node) for node in operands if not isinstance(node, ast.Constant)]
        tensors = [value for value in values if value.is_tensor]
        if not tensors:
            return _UNKNOWN
        lost = min(value.lost if value.is_tensor else Lost.MAYBE for value in values)
        return Value(lost, True, any(value.is_array for value in tensors))

    def _called(self, call: ast.Call) -> Value:
        api, first = self._names.called(call), call.args[:1]
        if _KEEPS_SHAPE.fullmatch(api):
            named = (k.value for k in call.keywords if k.arg in ("x", "y", "input"))
            given = [*call.args[: 1 + ("elementwise" in api)], *named]
            parts = [part for value in given for part in getattr(value, "elts", [value])]
            return self._combined(parts)._replace(is_tensor=True)
        if is_fluid(api):
            return Value(self._of_row(call), True)
        if _NUMPY_KEEPS.fullmatch(api) and first:
            return self.of(first[0])._replace(is_array=True)
        if api.startswith(("paddle.", "numpy.")):
            return _OTHER
        method = call.func.attr if isinstance(call.func, ast.Attribute) else None
        if method == "numpy":
            return self.of(receiver(call))._replace(is_tensor=True, is_array=True)
        if method in _METHODS_KEEP:
            return self.of(receiver(call))
        if returned := self._returned(call):
            return _either(map(self.of, returned))
        makers = [self._names.called(value) for value in self._flow.values(call.func)]
        if method == "run" or all(name.startswith(("fluid.", "paddle.")) for name in makers):
            return _OTHER
        return _OTHER if method in ("reshape", "ravel", "flatten", "tolist") else _UNKNOWN

    def _returned(self, call: ast.Call) -> list[ast.expr]:
        """What a layer of this file returns when it is called."""
        made = {self._flow.instance_of(value) for value in self._flow.values(call.func)}
        classes = self._flow.lineage(made.pop()) if len(made) == 1 else []
        methods = (m for cls in classes for m in cls.body if isinstance(m, Function))
        forward = next((m for m in methods if m.name in ("forward", "__call__")), None)
        return [r.value for r in self._flow.returns(forward) if r.value] if forward else []

    def item(self, whole: ast.AST, index: int | None, depth: int = 0) -> Value:
        """An element of a list or tuple, or of what a run fetches. Any element for None."""
        found = []
        for node in self._flow.values(whole) if depth < 5 else ():
            is_run = isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "run"
            if isinstance(node, ast.Call) and is_run:
                listed = keyword(node, "fetch_list", 2) or next(iter(node.args), None)
                value = self.item(listed, index, depth + 1) if listed else _UNKNOWN
                found.append(value._replace(is_tensor=True, is_array=True))
            elif isinstance(node, ast.List | ast.Tuple):
                items = self.appended.get(node, [])
                fixed = index is not None and not items and index < len(node.elts)
                found += map(self.of, [node.elts[index or 0]] if fixed else [*node.elts, *items])
            elif isinstance(node, ast.ListComp | ast.GeneratorExp):
                found.append(self.of(node.elt))
            elif isinstance(node, ast.Call) and (returned := self._returned(node)):
                found += (self.item(value, index, depth + 1) for value in returned)
            else:
                # An element of an array has lost nothing that fluid gave it.
                found.append(_OTHER if self._made(node).is_array else _UNKNOWN)
        return _either(found)

    @cached_property
    def appended(self) -> dict[ast.AST, list[ast.expr]]:
        """What is appended to each list that the file makes."""
        found: dict[ast.AST, list[ast.expr]] = defaultdict(list)
        for call in self._source.method_calls("append"):
            for made in self._flow.values(receiver(call)):
                found[made] += call.args
        return found


def _either(choices: Iterable[Value]) -> Value:
    values = list(choices) or [_UNKNOWN]
    tensors = [value for value in values if value.is_tensor]
    lost = {value.lost for value in values}
    if all(value.lost is Lost.NO for value in tensors) and tensors:
        lost = {Lost.NO}
    return Value(
        lost.pop() if len(lost) == 1 else Lost.MAYBE,
        bool(tensors),
        bool(tensors) and all(value.is_array for value in tensors),
    )
