"""Reads the outline of one file."""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from ..analysis import order, references
from ..analysis.flow import Flow
from ..analysis.names import Names
from ..analysis.signatures import is_starred, keyword
from ..text.source import Function, Source, is_none, receiver
from . import events as e
from . import sites
from .actors import Actors
from .slices import Slices

_LIBRARIES = {"fluid", "paddle", "numpy", "scipy", *sys.stdlib_module_names}
_REGIONS = {
    "fluid.dygraph.guard": e.Region("guard", ()),
    "fluid.dygraph.no_grad": e.Region("no_grad", ()),
    "fluid.dygraph._switch_tracer_mode_guard_": e.Region("no_grad", ()),
}
_JUMPS = {
    ast.Break: e.Jump("break"),
    ast.Continue: e.Jump("continue"),
    ast.Return: e.Jump("return"),
    ast.Raise: e.Jump("raise"),
}
_MAY_NOT_RUN = (ast.IfExp, ast.BoolOp, ast.Lambda)
_STILL = ("fluid.optimizer.SGD", "fluid.optimizer.Adagrad")
"""These leave a parameter alone if its gradient is zero."""


def read(source: Source, names: Names, flow: Flow) -> e.Outline:
    return _Reader(source, names, flow).outline()


class _Reader:
    def __init__(self, source: Source, names: Names, flow: Flow) -> None:
        self._source, self._names, self._flow = source, names, flow
        self._actors, self._slices = Actors(source, names, flow), Slices(source, names, flow)
        self._numbers: dict[ast.AST, int] = {f: n for n, f in enumerate(source.functions)}
        self._numbers[source.tree] = e.BODY
        self._found = e.Outline()
        self._leaking: set[ast.AST] = set()
        """The functions that return a model's output, or yield to other code."""
        self._events: dict[ast.stmt, list[tuple[int, e.Event]]] = defaultdict(list)
        self._kept: dict[ast.stmt, Literal["kept", "stored"]] = {}

    def outline(self) -> e.Outline:
        source, found = self._source, self._found
        for node, action in self._actions():
            self._add(node, action)
            found.acting.add(self._number(node))
            found.trains_or_switches |= isinstance(action, e.Backward | e.Switch)
        taken = {at for listed in self._events.values() for at, _ in listed}
        fresh = set(map(source.end, self._actors.fresh_models))
        for call in source.all(ast.Call):
            is_free = source.end(call) not in taken or source.end(call) in fresh
            if is_free and (callee := self._callee(call.func)):
                self._add(call, callee)
                found.calls.setdefault(self._number(call), set()).add(callee)
        self._find_kept()
        for home, number in self._numbers.items():
            if number in found.acting or number in found.calls:
                found.blocks[number] = self._decorated(home)
        self._list_definitions()
        if found.acting:
            found.trains_several = self._actors.trains_several
            found.runs_several = self._actors.runs_several
        found.has_batch_norm = "BatchNorm" in source.code
        found.has_own_decay = "regularizer=" in source.code.replace(" ", "")
        found.has_untrainable = "trainable" in source.code and sites.has_untrainable(source)
        return found

    def _number(self, node: ast.AST) -> int:
        while (node := self._source.scope(node)) not in self._numbers:
            pass
        return self._numbers[node]

    def _add(self, node: ast.AST, event: e.Event) -> None:
        statement, inner = self._source.statement(node), node
        while (inner := self._source.parent[inner]) is not statement and inner is not None:
            if isinstance(inner, _MAY_NOT_RUN) and not isinstance(event, e.Switch):
                event = e.Branch(((event,), ()))
                break
        self._events[statement].append((self._source.end(node), event))

    def _actions(self) -> Iterator[tuple[ast.AST, e.Event]]:
        source, actors, flow = self._source, self._actors, self._flow
        for site, call in sites.passes(source, flow, actors).items():
            yield call, e.Backward(site, self._conditions(call))
        for site, call in sites.switches(source, flow, actors).items():
            is_sure = actors.is_model(receiver(call)) or isinstance(receiver(call), ast.Call)
            yield call, e.Switch(site, self._conditions(call), is_sure)
        for site, (target, value) in sites.freezes(source, flow).items():
            yield target, e.Freeze(site, value)
        for call in source.method_calls("minimize", "apply_gradients", "apply_optimize"):
            if not self._names.api(call.func) and not flow.callee(call):
                yield call, e.Step(actors.token(receiver(call)), actors.models_of(receiver(call)))
        for call in source.method_calls("gradient", "_grad_ivar"):
            if not call.args:
                yield call, e.Step(updates=False)
        for call in source.method_calls("clear_gradients", "clear_grad"):
            if not flow.callee(call):
                yield call, self._clear(receiver(call))
        for call in source.method_calls("clear_gradient"):
            match source.parent[source.statement(call)]:
                case ast.For(iter=ast.Call(func=ast.Attribute(value=model, attr="parameters"))):
                    yield call, self._clear(model)
        if "optimizer" in source.code or "parameter_list" in source.code:
            for call in filter(actors.makes_optimizer, source.all(ast.Call)):
                yield call, self._new_optimizer(call)
        yield from ((made, e.NewModel(token)) for made, token in actors.fresh_models.items())

    def _clear(self, owner: ast.expr) -> e.Clear:
        token = self._actors.token(owner)
        if self._actors.is_optimizer(owner):
            return e.Clear("optimizer", token)
        return e.Clear("model" if self._actors.is_model(owner) else "unknown", token)

    def _new_optimizer(self, made: ast.Call) -> e.NewOptimizer:
        is_bare = len(made.args) < 3 and not is_starred(made)
        decays = not is_bare or not is_none(keyword(made, "regularization"))
        has_momentum = self._names.called(made) not in _STILL
        return e.NewOptimizer(self._source.end(made), has_momentum, decays)

    def _conditions(self, node: ast.AST) -> tuple[e.Condition, ...]:
        found, scope = [], self._source.scope(node)
        while (outer := self._source.parent[node]) is not scope:
            if isinstance(outer, ast.If | ast.IfExp) and node is not outer.test:
                is_else = node is outer.orelse or (
                    isinstance(outer, ast.If) and node in outer.orelse
                )
                found.append((ast.unparse(outer.test), not is_else))
            node = outer
        return tuple(found)

    def _callee(self, function: ast.expr) -> e.Call | None:
        if self._is_of_a_library(function):
            return None
        match function:
            case ast.Attribute(value=ast.Call(func=ast.Name(id="super")), attr="__init__"):
                bases = getattr(self._flow.owner(function), "bases", ())
                own = [callee for base in bases if (callee := self._callee(base))]
                if len(own) < 2:  # A class stands for its `__init__`.
                    return own[0] if own else None
            case ast.Call(func=ast.Name(id="getattr"), args=[_, name, *_]):
                return (
                    e.Call(method=str(name.value)) if isinstance(name, ast.Constant) else e.BY_NAME
                )
        head = function
        while isinstance(head, ast.Attribute):
            head = head.value
        method = function.attr if isinstance(function, ast.Attribute) else None
        if not isinstance(head, ast.Name):
            return e.Call(method=method)
        bindings = self._names.bindings(head.id, head)
        if head is function and len(bindings) == 1 and isinstance(bindings[0], Function):
            return e.Call(function=self._numbers[bindings[0]])
        if not bindings or isinstance(bindings[0], ast.alias | ast.ClassDef | Function):
            dotted = next(references.of(self._source, self._names, head), (None, None))[1]
            return e.Call(dotted, method) if dotted else None
        if method is None and self._found.acting and self._actors.is_layer(function):
            return e.Call(method="forward")
        return e.Call(self._names.dotted(function), method)

    def _find_kept(self) -> None:
        source, slices, actors = self._source, self._slices, self._actors
        losses = [receiver(call) for call in sites.passes(source, self._flow, actors).values()]
        for loss in losses:
            for _, binding in slices.edges([loss]):
                if isinstance(binding, ast.Name | ast.Call) and self._runs_code(binding):
                    self._kept[source.statement(binding)] = "kept"
        # What is computed for a function that trains, or for another method.
        evaluations = {id(source.block(source.statement(c))) for c in source.method_calls("eval")}
        for switch in source.method_calls("train"):
            statement = source.statement(switch)
            if id(source.block(statement)) not in evaluations:
                continue
            later = source.block(statement)[source.position(statement) + 1 :][:20]
            calls = (call for other in later for call in source.within(other, ast.Call))
            for _, binding in slices.edges(c for c in calls if self._callee(c.func)):
                if source.start(binding) < source.start(switch) and self._runs_a_model(binding):
                    self._kept[source.statement(binding)] = "kept"
        for scope in {source.scope(call) for call in source.method_calls("eval")}:
            for way_out in self._flow.returns(scope):
                values: list[ast.AST] = [way_out.value] if way_out.value else []
                values += (v for _, b in slices.edges(values) for v in slices.value(b))
                self._leaking.update([scope] * any(map(self._has_model_call, values)))
        self._leaking.update(map(source.scope, source.all(ast.Yield)))
        for store in source.all(ast.Assign) if self._found.acting else ():
            is_stored = not isinstance(store.targets[0], ast.Name | ast.Tuple)
            if is_stored and not actors.is_in_layer(store) and self._has_model_call(store.value):
                self._kept[store] = "stored"

    def _runs_code(self, binding: ast.AST) -> bool:
        """Whether it calls a model, a method of one, or a function that may reach one."""
        actors, values = self._actors, self._slices.value(binding)
        for call in (part for value in values for part in self._slices.parts(value)):
            if isinstance(call, ast.Call) and not self._is_of_a_library(call.func):
                given = (*call.args, *(k.value for k in call.keywords))
                given += (call.func.value,) if isinstance(call.func, ast.Attribute) else ()
                held = (v for v in given if isinstance(v, ast.Name | ast.Attribute))
                is_ours = self._flow.callee(call) and not self._flow.instance_of(call)
                if (
                    is_ours
                    or actors.calls_an_object(call)
                    or any(order.path(value) == "self" or actors.is_layer(value) for value in held)
                ):
                    return True
        return False

    def _is_of_a_library(self, function: ast.expr) -> bool:
        return (self._names.dotted(function) or "").partition(".")[0] in _LIBRARIES

    def _runs_a_model(self, binding: ast.AST) -> bool:
        return any(map(self._has_model_call, self._slices.value(binding)))

    def _has_model_call(self, value: ast.AST) -> bool:
        calls = (part for part in self._slices.parts(value) if isinstance(part, ast.Call))
        return any(map(self._actors.calls_an_object, calls))

    def _decorated(self, home: ast.AST) -> e.Block:
        assert isinstance(home, ast.Module | Function)
        return self._within(getattr(home, "decorator_list", ()), self._block(home.body))

    def _within(self, managers: Sequence[ast.expr], block: e.Block) -> e.Block:
        for manager in managers:
            if region := _REGIONS.get(self._names.api(getattr(manager, "func", manager)) or ""):
                block = (region._replace(body=block),)
        return block

    def _block(self, statements: Sequence[ast.stmt]) -> e.Block:
        return tuple(event for statement in statements for event in self._statement(statement))

    def _statement(self, statement: ast.stmt) -> e.Block:
        listed = sorted(self._events.get(statement, ()), key=lambda pair: pair[0])
        own: e.Block = tuple(event for _, event in listed)
        match statement:
            case ast.If(body=body, orelse=other):
                arms = self._block(body), self._block(other)
                return (*own, e.Branch(arms, ast.unparse(statement.test))) if any(arms) else own
            case ast.For() | ast.AsyncFor() | ast.While():
                return (*own, e.Loop(self._block(statement.body)), *self._block(statement.orelse))
            case ast.With(items=items) | ast.AsyncWith(items=items):
                managers = [item.context_expr for item in items]
                return (*own, *self._within(managers, self._block(statement.body)))
            case ast.Try(handlers=handlers) | ast.TryStar(handlers=handlers):
                tried = self._block([*statement.body, *statement.orelse])
                caught = tuple(self._block(handler.body) for handler in handlers)
                return (e.Try(tried, caught, self._block(statement.finalbody)),)
            case ast.Match(cases=cases):
                return (*own, e.Branch((*(self._block(case.body) for case in cases), ())))
            case ast.Expr(value=ast.IfExp()) if len(own) == 2:
                return (e.Branch((own[:1], own[1:])),)
        is_switch = any(isinstance(event, e.Switch) for event in own)
        if is_switch and self._source.scope(statement) in self._leaking:
            return (*own, e.Region("stored", ()))
        if statement in self._kept:
            return (e.Region(self._kept[statement], own),)
        return (*own, jump) if (jump := _JUMPS.get(type(statement))) else own

    def _list_definitions(self) -> None:
        source, found = self._source, self._found
        for number, function in enumerate(source.functions):
            home = source.scope(function)
            if isinstance(home, ast.ClassDef):
                found.methods.append((function.name, number))
                if function.name == "__init__":
                    found.functions[home.name] = number
            elif home is source.tree:
                found.functions[function.name] = number
        for node in self._values():
            if isinstance(node, ast.Name):
                bindings = self._names.bindings(node.id, node)[:1]
                is_code = any(isinstance(b, Function | ast.alias) for b in bindings)
            else:
                is_own = isinstance(node, ast.Attribute) and order.path(node.value) == "self"
                is_code = is_own or (isinstance(node, ast.Attribute) and self._is_imported(node))
            if is_code and (callee := self._callee(node)):
                found.passed.append(callee._replace(method=None) if callee.dotted else callee)
        found.passed = list(dict.fromkeys(found.passed))

    def _is_imported(self, node: ast.expr) -> bool:
        return bool(self._names.dotted(node))

    def _values(self) -> Iterator[ast.expr]:
        """The places where a function may be handed on."""
        source = self._source
        yield from (value for call in source.all(ast.Call) for value in call.args)
        yield from (node.value for node in source.all(ast.keyword))
        yield from (node.value for node in source.all(ast.Assign))
        yield from (node.value for node in source.all(ast.Return) if node.value)
        yield from (value for node in source.all(ast.Dict) for value in node.values)
        yield from (value for node in source.all(ast.List) for value in node.elts)
        yield from (value for node in source.all(ast.IfExp) for value in (node.body, node.orelse))
