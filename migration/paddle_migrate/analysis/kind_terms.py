"""One file's code as the statements that ``kinds`` solves.

Names are joined across files without regard to their module or class: `@name` is a global,
`.name` an attribute, `f(0)` and `f(key)` what is passed to a function, and `f()` what it returns.
"""

import ast
import sys
from collections.abc import Iterator, Mapping
from functools import cached_property

from ..text.source import Function, Source, receiver
from . import changes, kind_calls, kind_paddle, kind_records, kinds, order
from .arrays import types_of_array
from .flow import MOST, Flow
from .kind_calls import either, element, exactly, inside
from .kinds import (
    REFILLED,
    STATE,
    TENSORS,
    UNFOLLOWED,
    Kinds,
    Place,
    Solver,
    Statement,
    Symbol,
    Term,
)
from .names import Names, is_fluid
from .signatures import keyword

CHANGED = "changed in place"
"""A symbol that holds something if the project changes a tensor that is no parameter."""
_LIBRARIES = {*sys.stdlib_module_names, "numpy", "paddle", "six", "tqdm"}
_BUILT_IN_STATE = ("weight", "bias", "_mean", "_variance", "_w", "_b")
_SEQUENCES = (ast.Tuple, ast.List)


class Terms:
    def __init__(self, source: Source, names: Names, flow: Flow) -> None:
        self._source, self._names, self._flow = source, names, flow
        self._numbers: dict[ast.AST, int] = {}
        self._known: dict[ast.AST, Term] = {}

    def _symbol(self, node: ast.AST) -> int:
        return self._numbers.setdefault(node, len(self._numbers))

    def statements(self) -> list[Statement]:
        found = (*self._assignments(), *self._definitions(), *self._calls(), *self._changes())
        return [(symbol, term) for symbol, term in found if term]

    def names(self) -> set[str]:
        """Those that a rule may ask about, though no statement reads them."""
        attributes = (sign + name for name in self._flow.attributes for sign in ".!=")
        own = (f"{cls.name}.{name}" for cls, name in self._own if cls)
        aliases = (alias.name for alias in self._source.all(ast.alias))
        imported = (f"@{name}" for name in (*self._flow.attributes, *aliases))
        return {CHANGED, REFILLED, *attributes, *own, *imported}

    def of(self, node: ast.AST | None) -> Term:
        if node is not None and node not in self._known:
            self._known[node] = self._term(node)
        return self._known[node] if node else ()

    def _term(self, node: ast.AST) -> Term:
        match node:
            case ast.Name() | ast.Attribute() if api := self._names.api(node):
                return () if _is_foreign(api) else ("held", f"@{api.rpartition('.')[2]}")
            case ast.Name() | ast.Attribute():
                return either(*(("held", s) for s in self._read(node)), self._built_in(node))
            case ast.Call():
                return "held", self._symbol(node)
            case ast.Subscript(value=whole, slice=ast.Slice()):
                return self.of(whole) and ("moved", self.of(whole))
            case ast.Subscript(value=whole, slice=index):
                return element(_place(index), self.of(whole))
            case ast.Starred(value=whole):
                return element(None, self.of(whole))
            case ast.BinOp(left=ast.Constant(value=str())) | ast.UnaryOp(op=ast.Not()):
                return ()
            case ast.BinOp(left=left, right=right):
                return self._computed(left, right)
            case ast.UnaryOp(operand=operand):
                return self._computed(operand)
            case ast.Compare(ops=[op, *_]) if not _is_of_identity(op):
                sides = either(self.of(node.left), self.of(node.comparators[0]))
                return sides and ("given", TENSORS, sides, exactly("bool"))
            case ast.IfExp():
                return either(self.of(node.body), self.of(node.orelse))
            case ast.BoolOp():
                return either(*map(self.of, node.values))
            case ast.Tuple(elts=items) | ast.List(elts=items):
                is_fixed = len(items) < 9 and not any(isinstance(i, ast.Starred) for i in items)
                parts = enumerate(map(self.of, items))
                return either(*(inside(at if is_fixed else None, part) for at, part in parts))
            case ast.Dict():
                pairs = zip(node.keys, node.values, strict=True)
                return either(*(inside(_place(key), self.of(value)) for key, value in pairs))
            case ast.ListComp(elt=item) | ast.GeneratorExp(elt=item) | ast.DictComp(value=item):
                return inside(None, self.of(item))
            case ast.NamedExpr(value=value):
                return self.of(value)
            case ast.Lambda():
                return exactly(f"def:{self._title(node)}")
        return ()

    def _computed(self, *operands: ast.AST) -> Term:
        some = either(*map(self.of, operands))
        return some and ("computed", some)

    def _built_in(self, node: ast.AST) -> Term:
        name = getattr(node, "attr", "")
        if name in ("_parameters", "_sub_layers"):
            return inside(None, exactly(STATE if name == "_parameters" else "layer"))
        if not isinstance(node, ast.Attribute):
            return ()
        if name not in _BUILT_IN_STATE:
            return kind_paddle.of_attribute(name, self.of(node.value))
        if order.path(node.value) == "self":
            return exactly(STATE) if self._read(node) == [f".{name}"] else ()
        return "given", frozenset({"layer"}), self.of(node.value), exactly(STATE)

    def _read(self, node: ast.Name | ast.Attribute) -> list[Symbol]:
        if isinstance(node, ast.Name):
            bindings = self._names.bindings(node.id, node)
            reaching = self._flow.reaching(node) if len(bindings) > 1 else bindings
            return [*map(self._symbol, reaching[:64])] if bindings else [f"@{node.id}"]
        owner = self._flow.owner(node) if order.path(node.value) == "self" else None
        classes = [c for c in self._flow.relatives(owner)[:32] if (c, node.attr) in self._own]
        if not classes:
            return [f".{node.attr}"]
        return [f"!{node.attr}", *(f"{cls.name}.{node.attr}" for cls in classes)]

    @cached_property
    def _own(self) -> set[tuple[ast.ClassDef | None, str]]:
        """The attributes that each class assigns."""
        stores = (a for a in self._source.all(ast.Attribute) if isinstance(a.ctx, ast.Store))
        return {(self._flow.owner(a), a.attr) for a in stores if order.path(a.value) == "self"}

    def _written(self, target: ast.AST, name: str = "") -> list[Symbol]:
        source = self._source
        if isinstance(target, ast.Attribute):
            owner = self._flow.owner(target) if order.path(target.value) == "self" else None
            return [
                f".{target.attr}",
                f"{owner.name}.{target.attr}" if owner else f"!{target.attr}",
            ]
        name, scope = name or getattr(target, "id", ""), source.scope(target)
        shared = f"@{name}" if scope is source.tree else f".{name}"
        return [self._symbol(target), *[shared] * isinstance(scope, ast.Module | ast.ClassDef)]

    def _holders(self, node: ast.AST, term: Term) -> Iterator[Statement]:
        """That an object which was made earlier now is, or holds, this."""
        if isinstance(node, ast.Subscript):
            yield from self._holders(node.value, inside(None, term))
        elif isinstance(node, ast.Attribute):
            yield from ((symbol, term) for symbol in self._written(node))
        elif isinstance(node, ast.Name):
            yield from ((symbol, term) for symbol in self._read(node))

    def _stored(self, target: ast.AST, term: Term) -> Iterator[Statement]:
        if isinstance(target, _SEQUENCES):
            is_fixed = not any(isinstance(item, ast.Starred) for item in target.elts)
            for place, item in enumerate(target.elts):
                yield from self._stored(item, element(place if is_fixed else None, term))
        elif isinstance(target, ast.Starred):
            yield from self._stored(target.value, inside(None, term))
        elif isinstance(target, ast.Subscript):
            yield from self._holders(target.value, inside(_place(target.slice), term))
        elif term:
            yield from ((symbol, term) for symbol in self._written(target))

    def _assignments(self) -> Iterator[Statement]:
        source = self._source
        for node in source.all(ast.Assign):
            for target in node.targets:
                yield from self._stored(target, self.of(node.value))
                if isinstance(target, ast.Attribute) and changes.resets(source, self._names, node):
                    yield f"={target.attr}", exactly("plain")
        singles: list[ast.AnnAssign | ast.NamedExpr] = [*source.all(ast.AnnAssign)]
        for single in singles + source.all(ast.NamedExpr):
            yield from self._stored(single.target, self.of(single.value))
        for update in source.all(ast.AugAssign):
            yield from self._stored(update.target, self._computed(update.target, update.value))
        for loop in loops(source):
            yield from self._stored(loop.target, element(None, self.of(loop.iter)))

    def _title(self, function: ast.AST) -> str:
        scope = self._source.scope(function)
        own = getattr(function, "name", "lambda")
        return own if scope is self._source.tree else f"{self._title(scope)}.{own}"

    def _definitions(self) -> Iterator[Statement]:
        source = self._source
        for cls in source.all(ast.ClassDef):
            yield from ((s, exactly(f"class:{cls.name}")) for s in self._written(cls, cls.name))
            yield from kind_records.of_class(cls)
            own = {
                getattr(member, "name", "").replace("forward", "__call__") for member in cls.body
            }
            for base in cls.bases:
                inherited = (self._names.api(base) or order.path(base) or "").rpartition(".")[2]
                for method in {"__init__", "__call__"} - (own - {"__init__"}):
                    yield f"{cls.name}:{method}", ("held", f"{inherited}:{method}")
        for function in source.functions:
            yield from self._function(function)
        for short in source.all(ast.Lambda):
            yield from self._parameters(short, False)
            yield f"{self._title(short)}()", self.of(short.body)
        exits: list[ast.Return | ast.Yield | ast.YieldFrom] = [*source.all(ast.Return)]
        for exit in exits + source.all(ast.Yield) + source.all(ast.YieldFrom):
            value = self.of(exit.value)
            result = f"{self._title(source.scope(exit))}()"
            yield result, inside(None, value) if isinstance(exit, ast.Yield) else value

    def _function(self, function: Function) -> Iterator[Statement]:
        title, owner = self._title(function), self._source.scope(function)
        decorators = {order.path(decorator) for decorator in function.decorator_list}
        term = ("held", f"{title}()") if "property" in decorators else exactly(f"def:{title}")
        yield from ((symbol, term) for symbol in self._written(function, function.name))
        is_method = isinstance(owner, ast.ClassDef) and "staticmethod" not in decorators
        if isinstance(owner, ast.ClassDef) and function.name in ("__init__", "__call__", "forward"):
            yield f"{owner.name}:{function.name.replace('forward', '__call__')}", term
        yield from self._parameters(function, is_method)

    def _parameters(self, function: Function | ast.Lambda, is_method: bool) -> Iterator[Statement]:
        title, spec = self._title(function), function.args
        listed, owner = [*spec.posonlyargs, *spec.args], self._source.scope(function)
        if is_method and listed:
            yield self._symbol(listed.pop(0)), exactly(f"object:{getattr(owner, 'name', '')}")
        named = [*listed, *spec.kwonlyargs]
        is_handed_on = bool(named) and self._is_handed_on(function)
        for place, parameter in enumerate(named):
            term = either(*(("held", f"{title}({slot})") for slot in (place, parameter.arg, None)))
            if is_method and not place and title.endswith(".forward"):
                term = "otherwise", term, exactly("float32")  # As when a Sequential calls it.
            elif is_handed_on:
                term = "otherwise", term, ("held", UNFOLLOWED)
            yield self._symbol(parameter), term
        for stars, rest in (("*", spec.vararg), ("**", spec.kwarg)):
            if rest:
                passed = either(("held", f"{title}({stars})"), ("held", f"{title}(None)"))
                yield self._symbol(rest), inside(None, passed)

    def _is_handed_on(self, function: Function | ast.Lambda) -> bool:
        """As a value, to code of the project, which may call it where we cannot follow."""
        parent = self._source.parent
        mentions: list[ast.AST] = [function]
        if not isinstance(function, ast.Lambda):
            mentions = [*self._flow.attributes[function.name][:MOST]]
            mentions += self._names.uses_of(self._names.bindings(function.name, parent[function]))
        for mention in mentions[: 2 * MOST]:
            outer = parent[mention]
            outer = parent[outer] if isinstance(outer, ast.keyword) else outer
            if isinstance(outer, ast.Call) and outer.func is not mention:
                is_built_in = isinstance(outer.func, ast.Name) and self._names.is_builtin(
                    outer.func
                )
                if not is_built_in and not _is_foreign(self._names.called(outer)):
                    return True
        return False

    def _calls(self) -> Iterator[Statement]:
        source = self._source
        for call in source.all(ast.Call):
            yield self._symbol(call), self._result(call)
            yield from kind_records.of_call(self._names, call, self._symbol(call), self.of)
        for call in source.method_calls("append", "appendleft", "insert", "put", "extend"):
            added = self.of(call.args[-1]) if call.args else ()
            is_spread = getattr(call.func, "attr", "") == "extend"
            item = element(None, added) if is_spread else added
            yield from self._holders(receiver(call), inside(None, item))
        for call in source.method_calls("register_forward_post_hook", "register_forward_pre_hook"):
            tensor = exactly("float32")
            hook = self.of(keyword(call, "hook", 0))
            yield self._symbol(call), ("call", hook, (1, inside(None, tensor)), (2, tensor))

    def _result(self, call: ast.Call) -> Term:
        function, api = call.func, self._names.called(call)
        if api == "fluid.dygraph.to_variable" and (value := keyword(call, "value", 0)):
            made = exactly(*types_of_array(self._names, self._flow, value))
            return either(made, self.of(value) and ("among", frozenset({STATE}), self.of(value)))
        if is_fluid(api):
            return kind_calls.of_fluid(api, call, self._flow, self.of)
        if isinstance(function, ast.Name) and self._names.is_builtin(function):
            return kind_calls.of_library(function.id, call, self.of)
        if api.startswith("paddle."):
            return kind_paddle.of_function(api, call, self._names, self._flow, self.of)
        if _is_foreign(api):
            return kind_calls.of_library(api, call, self.of)
        passed: list[tuple[Place, Term]] = [
            (k.arg, self.of(k.value) if k.arg else element(None, self.of(k.value)))
            for k in call.keywords
        ]
        is_fixed = not any(isinstance(value, ast.Starred) for value in call.args)
        passed += ((at if is_fixed else None, self.of(v)) for at, v in enumerate(call.args))
        called: Term = "call", self.of(function), *(pair for pair in passed if pair[1])
        if api or not isinstance(function, ast.Attribute):
            return called
        if function.attr == "__init__":
            return ()  # A base's is given what the class is called with.
        known = kind_calls.of_method(
            function.attr, call, self._flow, self.of(function.value), self.of
        )
        if known or function.attr in ("format", "append", "minimize", "set_value", "run"):
            called = "call", either(called[1], exactly("plain")), *called[2:]  # No unknown layer.
        today = kind_paddle.of_method(function.attr, call, self._flow, self.of(function.value))
        return either(known, today, called)

    def _changes(self) -> Iterator[Statement]:
        for tensor in changes.of_tensors(self._source, self._names):
            yield from self._holders(tensor, exactly(STATE))
            yield CHANGED, ("among", TENSORS - {STATE}, self.of(tensor))
        for tensor in changes.by_index_or_method(self._source):
            is_one = kind_paddle.on_2x(("given", TENSORS, self.of(tensor), exactly(STATE)))
            yield from self._holders(tensor, is_one)
        for array in changes.of_arrays(self._source, self._names, self._flow):
            for holder in (array, *self._flow.values(array)):
                if isinstance(holder, ast.Call):
                    yield self._symbol(holder), exactly(REFILLED)
            yield from self._holders(array, exactly(REFILLED))
            yield REFILLED, exactly(REFILLED)


class Types:
    """The answers for one file. ``known`` is what the plan says that other files put into names."""

    def __init__(
        self, source: Source, names: Names, flow: Flow, known: Mapping[str, Kinds]
    ) -> None:
        self._terms = Terms(source, names, flow)
        self._solver = Solver([self._terms.statements()], known)

    def of(self, node: ast.AST) -> Kinds:
        return self._solver.value(self._terms.of(node))

    def may_be(self, node: ast.AST, wanted: frozenset[str] | str = TENSORS) -> bool:
        found = kinds.bases(self.of(node))
        return wanted in found if isinstance(wanted, str) else not found.isdisjoint(wanted)

    def named(self, symbol: str) -> set[str]:
        return kinds.bases(self._solver.held(symbol))


def loops(source: Source) -> list[ast.For | ast.comprehension]:
    return [*source.all(ast.For), *source.all(ast.comprehension)]


def _is_of_identity(comparison: ast.cmpop) -> bool:
    return isinstance(comparison, ast.Is | ast.IsNot | ast.In | ast.NotIn)


def _is_foreign(api: str) -> bool:
    return is_fluid(api) or api.partition(".")[0] in _LIBRARIES


def _place(index: ast.AST | None) -> Place:
    value = getattr(index, "value", None) if isinstance(index, ast.Constant) else None
    return value if isinstance(value, int | str) else None
