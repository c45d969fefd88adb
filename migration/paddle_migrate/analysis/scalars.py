"""Whether a value had shape [1] in fluid and has no dimension from 2.6, as a loss does."""

import ast
import re
from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import NamedTuple

from ..text.source import Source, receiver
from .containers import Containers, Leaf
from .flow import Flow
from .names import Names, is_fluid

KEEPS_SHAPE = re.compile(
    r"fluid\.layers\.(elementwise_\w+|scale|cast|assign|clip|pow|abs|exp|log|sqrt|square|sums?"
    r"|relu|sigmoid|tanh|reciprocal|rsqrt)"
    r"|paddle\.(add|add_n|subtract|multiply|divide|maximum|minimum|scale|cast|clip|pow|abs|exp|log"
    r"|sqrt|square|tanh|rsqrt|nn\.functional\.(relu|sigmoid|softplus))"
)
_OF_TWO = re.compile(r"elementwise|add$|subtract|multiply|divide|imum")
NUMPY_KEEPS = re.compile(r"numpy\.(array|asarray|copy|exp|log|sqrt|abs|round|around)")
_MAKES_TENSORS = re.compile(
    r"fluid\.(layers\.(?!utils)[a-z]|nets\.|contrib\.layers\.|dygraph\.to_variable|data$|embedding|one_hot)"
)
METHODS_KEEP = ("astype", "copy", "detach", "cpu", "round", "clone", "cast", "exp", "log", "sqrt")
_METHODS_RESHAPE = ("reshape", "ravel", "flatten", "tolist", "run")


class Lost(IntEnum):
    TODAY = -1
    """It comes from today's API, so the code around it is written for that already."""
    NO = 0
    MAYBE = 1
    YES = 2


class Value(NamedTuple):
    lost: Lost
    is_tensor: bool = False
    """Whether it is known to be, or to come from, a tensor."""
    is_array: bool = False
    """Whether it has been copied out to NumPy."""
    may_be_number: bool = False
    """Whether on some path it is no tensor at all, as a total that starts at 0."""


_OTHER, _UNKNOWN, _TODAY = Value(Lost.NO), Value(Lost.MAYBE), Value(Lost.TODAY, True)


class Scalars:
    def __init__(
        self,
        source: Source,
        names: Names,
        flow: Flow,
        of_call: Callable[[ast.Call], Lost | None],
        is_1x: bool,
    ) -> None:
        """``of_call`` answers for the calls of fluid, and for those of Paddle 2 that it knows."""
        self._source, self._names, self.flow, self._of_call = source, names, flow, of_call
        self._of_paddle = _TODAY if is_1x else _OTHER
        self.containers = Containers(source, flow)
        self._known: dict[ast.AST, Value] = {}
        self._depth = 0

    def of(self, node: ast.AST) -> Value:
        if node not in self._known and self._depth < 25:
            self._known[node] = _UNKNOWN  # Ends a cycle, as in `total = total + loss`.
            self._depth += 1
            self._known[node] = _either(map(self._of_leaf, self.containers.leaves(node)))
            self._depth -= 1
        return self._known.get(node, _UNKNOWN)

    def _of_leaf(self, leaf: Leaf) -> Value:
        value = self._made(leaf.node)
        if value.lost is Lost.TODAY:
            return Value(Lost.TODAY, True, value.is_array or leaf.is_fetched)
        if leaf.is_row or (leaf.is_part and value.is_array and not leaf.is_fetched):
            # A row of an array is as it was. That of a loss is a number.
            return _OTHER if value.lost is Lost.YES else Value(Lost.NO, True, True, True)
        if leaf.is_part:
            # An element of a tensor had shape [1] too.
            value = value._replace(lost=Lost.MAYBE) if value.is_tensor else _UNKNOWN
        return Value(value.lost, True, True) if leaf.is_fetched else value

    def _made(self, node: ast.AST) -> Value:
        parent = self._source.parent.get(node)
        match node:
            case ast.Call():
                return self._called(node)
            case ast.BinOp(left=ast.Constant(value=str()) | ast.List()):
                return _OTHER
            case ast.BinOp(left=left, right=right):
                return self._combined([left, right])
            case ast.UnaryOp(operand=operand) | ast.Attribute(value=operand, attr="name"):
                return self.of(operand)
            case ast.Name() | ast.Attribute() if isinstance(parent, ast.AugAssign):
                added = self.of(parent.value)
                return added._replace(lost=min(added.lost, Lost.MAYBE))
            case ast.Constant() | ast.arg() | ast.Name() | ast.Attribute():
                return _UNKNOWN
        return _OTHER

    def _combined(self, operands: Iterable[ast.AST]) -> Value:
        """Broadcast together. An operand that nothing shows to be a tensor may be a number."""
        values = [self.of(node) for node in operands if not isinstance(node, ast.Constant)]
        tensors = [value for value in values if value.is_tensor]
        if not tensors:
            return _UNKNOWN
        lost = min(value.lost if value.is_tensor else Lost.MAYBE for value in values)
        is_array = any(value.is_array for value in tensors)
        return Value(lost, True, is_array, all(value.may_be_number for value in tensors))

    def _is_running_mean(self, node: ast.AST) -> bool:
        made = {self._names.called(value) for value in self.flow.values(node)}
        return made <= {"fluid.metrics.Accuracy", "fluid.average.WeightedAverage"}

    def _called(self, call: ast.Call) -> Value:
        api, first = self._names.called(call), call.args[:1]
        if KEEPS_SHAPE.fullmatch(api):
            named = (k.value for k in call.keywords if k.arg in ("x", "y", "input"))
            given = [*call.args[: 1 + bool(_OF_TWO.search(api))], *named]
            parts = [part for value in given for part in getattr(value, "elts", [value])]
            return self._combined(parts)._replace(is_tensor=True)
        if is_fluid(api):
            lost = self._of_call(call) or Lost.NO
            return Value(lost, True) if _MAKES_TENSORS.match(api) else _OTHER
        method = call.func.attr if isinstance(call.func, ast.Attribute) else None
        if (api or method not in METHODS_KEEP) and (known := self._of_call(call)) is not None:
            return Value(known, True)
        if NUMPY_KEEPS.fullmatch(api) and first:
            return self.of(first[0])._replace(is_array=True, may_be_number=False)
        if api.startswith(("paddle.", "numpy.")):
            return _OTHER if api.startswith("numpy.") else self._of_paddle
        if method == "numpy":
            return Value(self.of(receiver(call)).lost, True, True)
        if method == "eval" and self._is_running_mean(receiver(call)):
            return Value(Lost.MAYBE, True, True, True)
        if method in METHODS_KEEP:
            return self.of(receiver(call))
        makers = {
            self._names.called(made).partition(".")[0] for made in self.flow.values(call.func)
        }
        if "paddle" in makers:
            return self._of_paddle
        return _OTHER if makers == {"fluid"} or method in _METHODS_RESHAPE else _UNKNOWN


def _either(choices: Iterable[Value]) -> Value:
    values = list(choices) or [_UNKNOWN]
    tensors = [value for value in values if value.is_tensor]
    lost = {value.lost for value in values}
    if tensors and all(value.lost is Lost.NO for value in tensors):
        lost = {Lost.NO}
    if Lost.TODAY in lost:
        lost = {Lost.TODAY}
    return Value(
        lost.pop() if len(lost) == 1 else Lost.MAYBE,
        bool(tensors),
        bool(tensors) and all(value.is_array for value in tensors),
        any(value.may_be_number or not value.is_tensor for value in values),
    )
