"""Where a tensor comes from, beyond ``Flow``: through lists, a layer's forward, and fetches."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ..text.source import Function, Source, receiver
from . import order
from .flow import MOST, Flow
from .signatures import keyword

_COPIES = ("list", "tuple", "sorted", "reversed", "dict", "OrderedDict", "collections.OrderedDict")


class Leaf(NamedTuple):
    node: ast.AST
    is_fetched: bool = False
    """Whether ``Executor.run`` has turned it into an array since."""
    is_part: bool = False
    """Whether the value is only some element of the node."""
    is_row: bool = False
    """Whether it is a part of an array that was fetched."""


class Containers:
    def __init__(self, source: Source, flow: Flow) -> None:
        self._source, self._flow = source, flow
        self._known: dict[ast.AST, list[Leaf]] = {}
        self._known_items: dict[tuple[ast.AST, int | None], list[Leaf]] = {}
        self._depth = 0

    def leaves(self, node: ast.AST) -> list[Leaf]:
        if node not in self._known and self._depth < 12:
            self._known[node] = [Leaf(node)]  # Ends a cycle.
            self._depth += 1
            found = [leaf for value in self._flow.values(node) for leaf in self._follow(value)]
            self._known[node] = list(dict.fromkeys(found))[:MOST]
            self._depth -= 1
        return self._known.get(node, [Leaf(node)])

    def items(self, whole: ast.AST) -> list[Leaf]:
        return self._items(whole, None)

    def _follow(self, node: ast.AST) -> list[Leaf]:
        match node:
            case ast.Subscript(value=whole, slice=ast.Slice()):
                return self.leaves(whole) if self._is_list(whole) else self._items(whole, None)
            case ast.Subscript(value=whole, slice=index):
                return self._items(whole, getattr(index, "value", None))
            case ast.Name(ctx=ast.Store()):
                return self._unpacked(node)
            case ast.Call() if returned := self._forward(node):
                return [leaf for value in returned for leaf in self.leaves(value)]
        return [Leaf(node)]

    def _is_list(self, node: ast.AST) -> bool:
        return all(isinstance(leaf.node, ast.List) for leaf in self.leaves(node))

    def _unpacked(self, target: ast.expr) -> list[Leaf]:
        parent = self._source.parent[target]
        if isinstance(parent, ast.For | ast.comprehension):
            return self._items(parent.iter, None)
        if not isinstance(parent, ast.Tuple | ast.List):
            return [Leaf(target)]
        outer, index = self._source.parent[parent], parent.elts.index(target)
        place = None if any(isinstance(item, ast.Starred) for item in parent.elts) else index
        if isinstance(outer, ast.Assign):
            return self._items(outer.value, place)
        looped = getattr(outer, "iter", None)
        if isinstance(looped, ast.Call) and order.path(looped.func) in ("zip", "enumerate"):
            index -= order.path(looped.func) == "enumerate"
            return self._items(looped.args[index], None) if 0 <= index < len(looped.args) else []
        if isinstance(looped, ast.Call) and getattr(looped.func, "attr", "") == "items":
            return self._items(receiver(looped), None) if index else []
        return [part for whole in self._unpacked(parent) for part in self._parts(whole, place)]

    def _forward(self, call: ast.Call) -> list[ast.expr]:
        """What a layer of this file returns when it is called."""
        made = {self._flow.instance_of(value) for value in self._flow.values(call.func)}
        classes = self._flow.lineage(made.pop()) if len(made) == 1 else []
        methods = (m for cls in classes for m in cls.body if isinstance(m, Function))
        forward = next((m for m in methods if m.name in ("forward", "__call__")), None)
        return [r.value for r in self._flow.returns(forward) if r.value] if forward else []

    def _items(self, whole: ast.AST, index: object) -> list[Leaf]:
        key = whole, index if isinstance(index, int) else None
        if key not in self._known_items:
            self._known_items[key] = [Leaf(whole, is_part=True)]  # As in `v = sorted(v)`.
            found = (part for leaf in self.leaves(whole) for part in self._parts(leaf, index))
            self._known_items[key] = list(dict.fromkeys(found))[:MOST]
        return self._known_items[key]

    def _parts(self, leaf: Leaf, index: object) -> Iterator[Leaf]:
        """The element at an index, or any element if the index is no number."""
        node, items = leaf.node, None
        if leaf.is_part or leaf.is_fetched:
            yield leaf._replace(is_row=leaf.is_fetched)
            return
        match node:
            case ast.Call(func=ast.Attribute(attr="run")):
                listed = keyword(node, "fetch_list", 2) or next(iter(node.args), None)
                found = self._items(listed, index) if listed else [Leaf(node, is_part=True)]
                yield from (part._replace(is_fetched=True) for part in found)
                return
            case ast.Call(args=[ast.Call(func=ast.Name(id="zip"), args=[_, values])]) if (
                (order.path(node.func) or "").lower().endswith("dict")
            ):
                yield from self._items(values, None)
                return
            case ast.Call(args=[inner]) if order.path(node.func) in _COPIES:
                yield from self._items(inner, None)
                return
            case ast.List(elts=written) | ast.Tuple(elts=written):
                items = [*written, *self.added.get(node, ())]
                if isinstance(index, int) and items == written and index < len(items):
                    items = [items[index]]
            case ast.Dict(values=written):
                items = [*written, *self.added.get(node, ())]
            case ast.ListComp(elt=item) | ast.GeneratorExp(elt=item) | ast.DictComp(value=item):
                items = [item]
        if items is None:
            yield Leaf(node, is_part=True)
        for item in (items or [])[:MOST]:
            yield from self.leaves(item)

    @cached_property
    def added(self) -> dict[ast.AST, list[ast.expr]]:
        """What is appended to each list that the file makes, or stored in each dictionary."""
        found: dict[ast.AST, list[ast.expr]] = defaultdict(list)
        pairs = [(receiver(call), call.args) for call in self._source.method_calls("append")]
        for statement in self._source.all(ast.Assign):
            if isinstance(target := statement.targets[0], ast.Subscript):
                pairs.append((target.value, [statement.value]))
        for holder, values in pairs:
            for made in self._flow.values(holder):
                found[made] += values
        return found
