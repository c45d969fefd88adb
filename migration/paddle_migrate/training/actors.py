"""Which expressions of a file are models and which are optimizers, by what is done with them."""

import ast
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from ..analysis import order
from ..analysis.flow import Flow, Origin
from ..analysis.names import Names
from ..analysis.optimizer_uses import LIBRARIES
from ..analysis.signatures import keyword
from ..text.source import Source, receiver
from .events import Token

_KEYWORDS = ("parameter_list", "parameters")
_LISTS = ("parameters", "named_parameters")


class Actors:
    def __init__(self, source: Source, names: Names, flow: Flow) -> None:
        self._source, self._names, self._flow = source, names, flow

    def _identity(self, node: ast.expr) -> object:
        origins = self._origins(node)
        is_lost = [origin.node for origin in origins] == [node]
        return order.path(node) or node if is_lost else frozenset(origins)

    def _origins(self, node: ast.AST, depth: int = 0) -> list[Origin]:
        """``DataParallel`` stands for the model that it wraps."""
        found = []
        for origin in self._flow.origins(node):
            is_wrapper = self._names.called(origin.node).endswith(".DataParallel") and depth < 3
            inner = getattr(origin.node, "args", ()) if is_wrapper else ()
            found += self._origins(inner[0], depth + 1) if inner else [origin]
        return list(dict.fromkeys(found))

    def _receivers(self, *methods: str) -> list[ast.expr]:
        calls = self._source.method_calls(*methods)
        return [receiver(call) for call in calls if not self._names.api(call.func)]

    @cached_property
    def _optimizers(self) -> set[object]:
        return set(map(self._identity, self._receivers("minimize", "apply_gradients")))

    @cached_property
    def _listed(self) -> list[ast.expr]:
        return self._receivers(*_LISTS)

    @cached_property
    def _listed_identities(self) -> set[object]:
        return set(map(self._identity, self._listed))

    @cached_property
    def _switched(self) -> list[ast.expr]:
        calls = self._source.method_calls("train", "eval")
        return [receiver(call) for call in calls if self.may_switch(call)]

    @cached_property
    def _called(self) -> list[ast.expr]:
        calls = (call for call in self._source.all(ast.Call) if self.calls_an_object(call))
        return [call.func for call in calls if not self.is_in_layer(call)]

    @cached_property
    def _layers(self) -> set[object]:
        return self._listed_identities.union(map(self._identity, self._switched))

    @cached_property
    def _models(self) -> set[object]:
        return self._listed_identities.union(map(self._identity, self._called))

    def is_optimizer(self, node: ast.expr) -> bool:
        made = self._flow.values(node)
        return self._identity(node) in self._optimizers or any(map(self.makes_optimizer, made))

    def is_layer(self, node: ast.expr) -> bool:
        """Surer than ``is_model``, which takes any object that is called."""
        return self._identity(node) in self._layers

    def is_model(self, node: ast.expr) -> bool:
        return self._identity(node) in self._models

    def makes_optimizer(self, node: ast.AST) -> bool:
        if not isinstance(node, ast.Call):
            return False
        if api := self._names.called(node):
            return api.startswith(("fluid.optimizer.", "paddle.optimizer.")) and ".lr." not in api
        is_step = getattr(node.func, "attr", "") in ("minimize", "backward")
        return bool(keyword(node, "parameter_list")) and not is_step and not self._flow.callee(node)

    def may_switch(self, call: ast.Call) -> bool:
        """Whether a call of ``train`` or ``eval`` has the shape of a layer's."""
        is_bare = not call.args and not call.keywords
        is_alone = isinstance(self._source.parent[call], ast.Expr | ast.IfExp | ast.ListComp)
        return is_bare and is_alone and not self._names.api(call.func)

    def is_in_layer(self, node: ast.AST) -> bool:
        return self._flow.owner(node) in self._layer_classes

    @cached_property
    def _layer_classes(self) -> set[ast.AST]:
        source = self._source
        homes = {source.parent[f] for f in source.functions if f.name == "forward"}
        classes = source.all(ast.ClassDef)
        return {c for c in classes if c.bases and homes.intersection(self._flow.lineage(c))}

    def calls_an_object(self, call: ast.Call) -> bool:
        """As in ``net(x)``: the callee is a variable, and neither a definition nor an import."""
        function = call.func
        if not call.args and not call.keywords:
            return False
        if isinstance(function, ast.Name):
            bindings = self._names.bindings(function.id, function)
            is_variable = any(isinstance(b, ast.Name | ast.arg) for b in bindings[:4])
            return is_variable and not self._names.api(function)
        if isinstance(function, ast.Attribute):
            is_own = getattr(function.value, "id", "") == "self"
            return is_own and function.attr in self._attributes_set
        return isinstance(function, ast.Subscript) and not self._names.api(function.value)

    @cached_property
    def _attributes_set(self) -> set[str]:
        nodes = self._source.all(ast.Attribute)
        return {node.attr for node in nodes if isinstance(node.ctx, ast.Store)}

    def _has_several(self, mentions: Iterable[ast.expr]) -> bool:
        """In one function, or as attributes of one class."""
        groups: dict[ast.AST | None, set[object]] = defaultdict(set)
        for node in mentions:
            made = self._origins(node)
            is_own = (order.path(node) or "").startswith("self.")
            homes = [self._source.scope(node), *[self._flow.owner(node)] * is_own]
            if isinstance(node, ast.Name):
                homes += map(self._source.scope, self._names.bindings(node.id, node)[:1])
            for home in homes:
                groups[home].add(self._identity(node))
            if isinstance(node, ast.Name) and len(made) > 1:
                bindings = self._flow.reaching(node)
                if any(isinstance(self._source.parent[b], ast.For) for b in bindings):
                    return True
        return any(len(group) > 1 for group in groups.values())

    @property
    def trains_several(self) -> bool:
        """Whether it lists or clears the parameters of more than one model, or of a part of one."""
        cleared = [r for r in self._receivers("clear_gradients") if not self.is_optimizer(r)]
        return (
            self._has_several((*self._listed, *cleared))
            or any(map(self._may_be_a_part, cleared))
            or any(map(self._has_a_twin, self.fresh_models))
            or any(map(self._hands_on_a_part, self._source.all(ast.Call)))
        )

    def _hands_on_a_part(self, call: ast.Call) -> bool:
        """As ``Hook(net.head)`` does. What is done with it there looks like the whole model."""
        given = (*call.args, *(k.value for k in call.keywords))
        owners = (value.value for value in given if isinstance(value, ast.Attribute))
        parts = (owner for owner in owners if order.path(owner) != "self")
        is_library = self._names.called(call).partition(".")[0] in LIBRARIES
        return not is_library and any(map(self.is_layer, parts))

    def _may_be_a_part(self, model: ast.expr) -> bool:
        """As ``net.head`` is, unless the file also lists its parameters."""
        if not isinstance(model, ast.Attribute | ast.Subscript):
            return False
        if order.path(model.value) == "self":
            return self.is_in_layer(model)
        return self._identity(model) not in self._listed_identities

    def _has_a_twin(self, made: ast.AST) -> bool:
        """Whether its function gives another variable a model of the same class."""
        source = self._source
        match made:
            case ast.Call(func=ast.Name(id=name)):
                twins = self._flow.calls_named(name)[:32]
            case ast.Call(func=ast.Attribute(attr=name)):
                twins = source.method_calls(name)[:32]
            case _:
                return False
        near = (source.statement(t) for t in twins if source.scope(t) is source.scope(made))
        return len({path for statement in near for path in order.writes(statement)}) > 1

    @property
    def runs_several(self) -> bool:
        """Whether ``train()`` or ``eval()`` may miss some layer that the file runs."""
        if any(map(self.is_in_layer, self._switched)):
            return True
        outside = (node for node in self._listed if not self.is_in_layer(node))
        return self._has_several((*outside, *self._switched, *self._called))

    def token(self, node: ast.expr) -> Token | None:
        """None unless this file makes the object, and the expression means no other beside it."""
        origins = self._origins(node)
        if not all(isinstance(origin.node, ast.Call) for origin in origins):
            return None
        if len(origins) > 1 and not self._has_one_value(node):
            return None
        return frozenset(tuple(map(self._source.end, (o.node, *o.via))) for o in origins)

    def _has_one_value(self, node: ast.AST) -> bool:
        """Whether a variable is only ever given new objects, as by the branches of an ``if``."""
        if isinstance(node, ast.Name):
            bindings = self._flow.reaching(node)
        else:
            bindings = [*self._flow.stores(node)] if isinstance(node, ast.Attribute) else []
        made = (getattr(self._source.parent[binding], "value", None) for binding in bindings)
        return bool(bindings) and all(isinstance(value, ast.Call) for value in made)

    def models_of(self, optimizer: ast.expr) -> tuple[frozenset[Token], ...]:
        """For each model that it trains, the objects whose clearing clears that model."""
        found: list[frozenset[Token]] = []
        for made in self._flow.values(optimizer):
            lists = (k.value for k in getattr(made, "keywords", ()) if k.arg in _KEYWORDS)
            given = next(lists, None)
            owners = self._owners(given, 0) if given else None
            if not owners:
                return ()
            found += (frozenset(filter(None, map(self.token, _prefixes(o)))) for o in owners)
        return tuple(found)

    def _owners(self, listed: ast.AST, depth: int) -> list[ast.expr] | None:
        """The models from whose parameters a list is made. None if it may have others."""
        parts: list[ast.AST]
        match listed:
            case ast.Call(func=ast.Attribute(value=model, attr=method)) if method in _LISTS:
                return [model]
            case ast.BinOp(left=left, right=right):
                parts = [left, right]
            case ast.Call(func=ast.Name(id="list" | "filter"), args=[*_, inner]):
                parts = [inner]
            case ast.ListComp(generators=[loop]):
                parts = [loop.iter]
            case ast.Name() if not self._grows(listed):
                parts = self._flow.values(listed)
            case _:
                return None
        found = [self._owners(part, depth + 1) if depth < 6 else None for part in parts]
        return [model for some in found for model in some or ()] if all(found) else None

    def _grows(self, name: ast.Name) -> bool:
        parents = (self._source.parent[use] for use in self._names.uses(name))
        return any(getattr(parent, "attr", "") in ("append", "extend") for parent in parents)

    @cached_property
    def fresh_models(self) -> dict[ast.AST, Token]:
        """The calls that make a model, which starts with no gradients."""
        return {
            made: token
            for node in self._listed
            if (token := self.token(node))
            for made, via in self._origins(node)
            if not via and isinstance(made, ast.Call) and self._is_new(made)
        }

    def _is_new(self, made: ast.Call) -> bool:
        """Not a wrapper of an older model, as far as its arguments show."""
        given = (*made.args, *(k.value for k in made.keywords))
        return not any(isinstance(a, ast.Name | ast.Attribute) and self.is_model(a) for a in given)


def _prefixes(node: ast.expr) -> list[ast.expr]:
    return [node, *_prefixes(node.value)] if isinstance(node, ast.Attribute) else [node]
