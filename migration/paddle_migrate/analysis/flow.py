"""Where a value may come from: through branches, attributes, containers and functions."""

import ast
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from . import order
from .names import Names
from .source import Function, Source, is_literal

Via = tuple[ast.Call, ...]


class Origin(NamedTuple):
    node: ast.AST
    """The expression that made the value, or the point at which its trail was lost."""
    via: Via = ()
    """The calls that returned it, outermost first."""


class Flow:
    def __init__(self, source: Source, names: Names) -> None:
        self._source, self._names = source, names
        self._function_names = {function.name for function in source.functions}
        self._active: set[Origin] = set()
        self._known: dict[Origin, list[Origin]] = {}

    def origins(self, node: ast.AST, via: Via = ()) -> list[Origin]:
        key = Origin(node, via)
        if key in self._known:
            return self._known[key]
        if key in self._active or len(self._active) > 60 or len(via) > 4:
            return [key]
        self._active.add(key)
        try:
            self._known[key] = list(dict.fromkeys(self._trace(node, via))) or [key]
        finally:
            self._active.discard(key)
        return self._known[key]

    def values(self, node: ast.AST, via: Via = ()) -> list[ast.AST]:
        return list(dict.fromkeys(origin.node for origin in self.origins(node, via)))

    def _trace(self, node: ast.AST, via: Via) -> list[Origin]:
        match node:
            case ast.Name():
                return [o for b in self.reaching(node) for o in self._assigned(b, via)]
            case ast.Attribute():
                return [o for b in self.stores(node) for o in self._assigned(b, ())]
            case ast.IfExp():
                return self.origins(node.body, via) + self.origins(node.orelse, via)
            case ast.BoolOp():
                return [o for value in node.values for o in self.origins(value, via)]
            case ast.Subscript():
                return self._elements(self.origins(node.value, via), node.slice)
            case ast.Call() if isinstance(function := self.callee(node), Function):
                returned = [r.value or r for r in self.returns(function)]
                return [o for value in returned for o in self.origins(value, (*via, node))]
        return []

    def _elements(self, containers: list[Origin], index: ast.AST | None) -> list[Origin]:
        found = []
        for container in containers:
            node, via = container
            if isinstance(node, ast.Dict) and index is not None:
                pairs = list(zip(node.keys, node.values, strict=True))
                key = index.value if isinstance(index, ast.Constant) else index
                items = [value for k, value in pairs if is_literal(k, key)] or node.values
            elif isinstance(node, ast.Tuple | ast.List):
                items = [v for i, v in enumerate(node.elts) if is_literal(index, i)] or node.elts
            else:
                items = []
            if not items:
                return []
            found += [origin for item in items for origin in self.origins(item, via)]
        return found

    def _assigned(self, target: ast.AST, via: Via) -> list[Origin]:
        parent = self._source.parent[target]
        found: list[Origin] = []
        if isinstance(target, ast.arg):
            function = self._source.scope(target)
            entered = bool(via) and self.callee(via[-1]) is function
            for call in via[-1:] if entered else self.callers(function):
                value = self.argument(call, target)
                found += (
                    self.origins(value, via[:-1] if entered else ()) if value else [Origin(call)]
                )
        elif isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr) and parent.value:
            found = self.origins(parent.value, via)
        elif isinstance(parent, ast.For):
            found = self._elements(self.origins(parent.iter, via), None)
        elif isinstance(parent, ast.Tuple | ast.List) and isinstance(target, ast.expr):
            index = ast.Constant(parent.elts.index(target))
            found = self._elements(self._assigned(parent, via), index)
        return found or [Origin(target, via)]

    def reaching(self, name: ast.Name) -> list[ast.AST]:
        """The bindings whose value this use of a variable may see."""
        source, scope = self._source, self._source.scope(name)
        bindings = self._names.bindings(name.id, name)
        local = [b for b in bindings if source.scope(b) is scope and not isinstance(b, ast.arg)]

        def moment(binding: ast.AST) -> ast.AST:
            statement = source.statement(binding)
            return statement if isinstance(statement, ast.Assign | ast.AugAssign) else binding

        last = max(
            (source.start(b) for b in local if order.dominates(source, moment(b), name)), default=-1
        )
        around = order.loops(source, name)
        return [
            b
            for b in bindings
            if (b not in local and (last < 0 or not isinstance(b, ast.arg)))
            or (b in local and source.start(b) >= last and order.precedes(source, moment(b), name))
            or (b in local and any(source.start(s) > last for s in around & order.loops(source, b)))
        ]

    def owner(self, node: ast.AST) -> ast.ClassDef | None:
        return next((n for n in self._source.ancestors(node) if isinstance(n, ast.ClassDef)), None)

    def lineage(self, cls: ast.ClassDef | None) -> list[ast.ClassDef]:
        """A class and those of its bases that are in this file."""
        found = [cls] if cls else []
        for member in found:
            for base in (b for b in member.bases if isinstance(b, ast.Name)):
                bindings = self._names.bindings(base.id, base)
                found += [b for b in bindings if isinstance(b, ast.ClassDef) and b not in found]
        return found

    def may_alias(self, a: ast.Attribute, b: ast.Attribute) -> bool:
        """Whether two attributes of one name may belong to the same object."""
        if order.path(a.value) == order.path(b.value) == "self":
            first, second = self.owner(a), self.owner(b)
            return first in self.lineage(second) or second in self.lineage(first)
        for own, other in ((a, b), (b, a)):
            if order.path(own.value) == "self":
                made = [self.instance_of(value) for value in self.values(other.value)]
                return any(self.owner(own) in self.lineage(cls) for cls in made)
        return order.path(a.value) == order.path(b.value)

    def instance_of(self, node: ast.AST) -> ast.ClassDef | None:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            bindings = self._names.bindings(node.func.id, node.func)
            if len(bindings) == 1 and isinstance(bindings[0], ast.ClassDef):
                return bindings[0]
        return None

    @cached_property
    def attributes(self) -> dict[str, list[ast.Attribute]]:
        found = defaultdict(list)
        for node in self._source.all(ast.Attribute):
            found[node.attr].append(node)
        return found

    @cached_property
    def _stores(self) -> dict[str, list[ast.Attribute]]:
        same = self.attributes.items()
        return {name: [n for n in nodes if isinstance(n.ctx, ast.Store)] for name, nodes in same}

    def stores(self, use: ast.Attribute) -> list[ast.Attribute]:
        return [store for store in self._stores[use.attr] if self.may_alias(store, use)]

    def callee(self, call: ast.Call) -> Function | None:
        """The one function of this file that a call runs. For a class, its ``__init__``."""
        classes, wanted = self.lineage(self.instance_of(call)), "__init__"
        if isinstance(call.func, ast.Name) and not classes:
            bindings = self._names.bindings(call.func.id, call.func)
            only = bindings[0] if len(bindings) == 1 else None
            return only if isinstance(only, Function) else None
        if isinstance(call.func, ast.Attribute):
            wanted = call.func.attr
            if wanted not in self._function_names:
                return None
            if order.path(call.func.value) == "self":
                classes = self.lineage(self.owner(call))
            elif len(made := {self.instance_of(v) for v in self.values(call.func.value)}) == 1:
                classes = self.lineage(made.pop())
        methods = (m for cls in classes for m in cls.body if isinstance(m, Function))
        return next((method for method in methods if method.name == wanted), None)

    def callers(self, function: ast.AST) -> list[ast.Call]:
        if not isinstance(function, Function):
            return []
        names = {function.name}
        if function.name == "__init__":
            names |= {cls.name for cls in self._source.all(ast.ClassDef)}
        calls = [call for name in sorted(names) for call in self._calls_by_name[name]]
        return [call for call in calls if self.callee(call) is function]

    @cached_property
    def _calls_by_name(self) -> dict[str, list[ast.Call]]:
        found = defaultdict(list)
        for call in self._source.all(ast.Call):
            found[getattr(call.func, "attr", None) or getattr(call.func, "id", "")].append(call)
        return found

    def returns(self, function: ast.AST) -> list[ast.Return]:
        nodes = ast.walk(function)
        return [n for n in nodes if isinstance(n, ast.Return) and self._source.scope(n) is function]

    def argument(self, call: ast.Call, parameter: ast.arg) -> ast.expr | None:
        """What a call passes for a parameter, or the default. None if that cannot be told."""
        function = self._source.scope(parameter)
        assert isinstance(function, Function)
        spec = function.args
        given = {keyword.arg: keyword.value for keyword in call.keywords}
        if parameter.arg in given:
            return given[parameter.arg]
        if any(isinstance(value, ast.Starred) for value in call.args):
            return None
        positional = [*spec.posonlyargs, *spec.args]
        takes_self = isinstance(self._source.parent[function], ast.ClassDef) and not any(
            order.path(decorator) == "staticmethod" for decorator in function.decorator_list
        )
        passed = dict(zip(positional[takes_self:], call.args, strict=False))
        defaults = {
            **dict(zip(reversed(positional), reversed(spec.defaults), strict=False)),
            **dict(zip(spec.kwonlyargs, spec.kw_defaults, strict=True)),
        }
        return passed.get(parameter) or (None if None in given else defaults.get(parameter))
