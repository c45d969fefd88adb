"""Whether all that a file does with a loss works as well on a value with no dimension."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable

from ..text.source import Source, receiver
from .arrays import is_numpy
from .flow import MOST, Flow
from .names import Names
from .scalars import KEEPS_SHAPE, METHODS_KEEP, NUMPY_KEEPS, Lost, Scalars
from .signatures import keyword

Path = tuple[int | None, ...]
"""Where the value is in the lists and tuples around it, outermost first. None is anywhere."""

_ENDS = re.compile(
    r"float|int|bool|print|round|str|numpy\.(mean|sum|ravel|reshape|isnan|isfinite|average|hstack)"
    r"|math\.\w+|fluid\.(gradients|backward\.append_backward|layers\.(mean|reshape|Print))"
    r"|.*\.(minimize|backward|format|scale_loss)"
    r"|paddle\.(mean|reshape|grad|isnan|isfinite|static\.(gradients|append_backward))"
)
# These take sizes and bounds, with a dimension or without. Only the second have a tensor first.
_CREATES = re.compile(r"fluid\.layers\.(fill_constant|range|zeros|ones|\w+_random)")
_SHAPES = re.compile(r"fluid\.layers\.(reshape|expand|(strided_)?slice|sequence_mask)")
_ATTRIBUTES_END = (
    *("backward", "item", "mean", "sum", "reshape", "ravel", "flatten", "dtype", "block"),
    *("stop_gradient", "persistable"),
)


class ScalarUses:
    _if_unseen = False
    """Whether a use that cannot be followed counts as harmless."""

    def __init__(
        self,
        source: Source,
        names: Names,
        flow: Flow,
        scalars: Scalars,
        is_mended: Callable[[ast.Subscript], bool],
    ) -> None:
        self._source, self._names, self._flow = source, names, flow
        self._scalars, self._is_mended = scalars, is_mended
        self._known: dict[tuple[ast.AST, Path], bool] = {}
        self._readers: dict[int, dict[ast.AST, list[ast.Name]]] = {}
        self._depth = 0

    def are_harmless(self, node: ast.AST, path: Path = ()) -> bool:
        if (node, path) not in self._known:
            if self._depth > 40 or len(path) > 3:
                return self._if_unseen
            self._known[node, path] = True  # Ends a cycle.
            self._depth += 1
            self._known[node, path] = self._check(node, path)
            self._depth -= 1
        return self._known[node, path]

    def _check(self, node: ast.AST, path: Path) -> bool:
        match parent := self._source.parent[node]:
            case ast.Expr() | ast.FormattedValue() | ast.If() | ast.While() | ast.Assert():
                return True
            case ast.Assign(targets=targets):
                return all(self._stored(target, path) for target in targets)
            case ast.AugAssign(target=target):
                return self._if_unseen if path else self._stored(target, path)
            case ast.For(target=target) | ast.comprehension(target=target):
                is_listed = path and node is parent.iter
                return self._stored(target, path[1:]) if is_listed else self._if_unseen
            case ast.Return():
                calls = self._callers(self._source.scope(parent))
                if not 0 < len(calls) <= MOST:
                    return self._if_unseen
                return all(self.are_harmless(call, path) for call in calls)
            case ast.Tuple(elts=items) | ast.List(elts=items):
                is_spread = any(isinstance(item, ast.Starred) for item in items)
                place = None if is_spread else items.index(node)  # type: ignore[arg-type]
                return self.are_harmless(parent, (place, *path))
            case ast.ListComp() | ast.GeneratorExp():
                return self.are_harmless(parent, (None, *path))
            case ast.Subscript(value=whole) if whole is node:
                return self._indexed(parent, path)
            case ast.Attribute():
                return self._attribute(parent, path)
            case ast.BinOp(left=ast.Constant(value=str())) | ast.Compare():
                return True
            case ast.BinOp() | ast.UnaryOp() if not path:
                return self._computed(parent)
            case ast.IfExp():
                return self.are_harmless(parent, path)
            case ast.Call() | ast.keyword():
                call = parent if isinstance(parent, ast.Call) else self._source.parent[parent]
                return isinstance(call, ast.Call) and self._passed(call, node, path)
        return self._if_unseen

    def _computed(self, result: ast.AST) -> bool:
        """It ends where it is broadcast over a larger tensor."""
        value = self._scalars.of(result)
        return (value.is_tensor and value.lost <= Lost.NO) or self.are_harmless(result)

    def _indexed(self, item: ast.Subscript, path: Path) -> bool:
        if not path:
            return self._is_mended(item)
        if isinstance(item.slice, ast.Slice):
            return self.are_harmless(item, (None, *path[1:]))
        index = getattr(item.slice, "value", None)
        is_another = isinstance(index, int) and path[0] not in (None, index)
        return is_another or self.are_harmless(item, path[1:])

    def _attribute(self, use: ast.Attribute, path: Path) -> bool:
        if path:
            return use.attr == "append" or self._if_unseen
        if use.attr == "name":
            is_fetched = isinstance(self._source.parent[use], ast.List | ast.Tuple | ast.ListComp)
            return not is_fetched or self.are_harmless(use)
        if use.attr in ("numpy", *METHODS_KEEP):
            return self.are_harmless(self._source.parent[use])
        return use.attr in _ATTRIBUTES_END or self._if_unseen

    def _passed(self, call: ast.Call, value: ast.AST, path: Path) -> bool:
        name = self._names.called(call) or ast.unparse(call.func)
        if name.endswith(".run"):
            return value is keyword(call, "fetch_list", 2) and self.are_harmless(call, path)
        if name.endswith(".append") and isinstance(holder := receiver(call), ast.Name):
            is_own = not any(isinstance(made, ast.arg) for made in self._flow.reaching(holder))
            uses = self._names.uses(holder)
            is_own = is_own or self._if_unseen
            return is_own and all(self.are_harmless(use, (None, *path)) for use in uses)
        is_first = value is next(iter((*call.args, *(k.value for k in call.keywords))), None)
        if _CREATES.fullmatch(name) or (_SHAPES.fullmatch(name) and not is_first):
            return True
        if name in ("numpy.mean", "numpy.sum", "numpy.average") and keyword(call, "axis", 1):
            return False
        if path:
            if name in ("sum", "fluid.layers.sum", "fluid.layers.sums", "paddle.add_n"):
                return len(path) == 1 and self.are_harmless(call)
            is_summary = name in ("len", "print", "numpy.mean", "numpy.sum")
            return (is_summary and len(call.args) == 1) or self._if_unseen
        if KEEPS_SHAPE.fullmatch(name) or NUMPY_KEEPS.fullmatch(name):
            return self._computed(call)
        if function := self._flow.callee(call):
            parameters = [*function.args.args, *function.args.kwonlyargs]
            taking = [p for p in parameters if self._flow.argument(call, p) is value]
            return self._stored(taking[0], path) if taking else self._if_unseen
        return bool(_ENDS.fullmatch(name)) or self._if_unseen

    def _stored(self, target: ast.AST, path: Path) -> bool:
        if isinstance(target, ast.Tuple | ast.List):
            if not path or any(isinstance(item, ast.Starred) for item in target.elts):
                return self._if_unseen
            items = (item for index, item in enumerate(target.elts) if path[0] in (None, index))
            return all(self._stored(item, path[1:]) for item in items)
        if isinstance(target, ast.Attribute):
            # An attribute that this file never reads is for another file.
            same = self._flow.attributes[target.attr]
            reads = [a for a in same if isinstance(a.ctx, ast.Load)] if len(same) <= MOST else []
            reads = [] if self._flow.is_shared(target) else reads
            return (
                all(self.are_harmless(read, path) for read in reads) if reads else self._if_unseen
            )
        if isinstance(target, ast.Name | ast.arg):
            return all(self.are_harmless(use, path) for use in self._readers_of(target))
        if isinstance(target, ast.Subscript):
            return self._if_unseen or (not path and is_numpy(self._names, self._flow, target.value))
        return self._if_unseen

    def _readers_of(self, binding: ast.Name | ast.arg) -> list[ast.Name]:
        name = binding.id if isinstance(binding, ast.Name) else binding.arg
        bindings = self._names.bindings(name, binding)
        if id(bindings) not in self._readers:
            found = self._readers[id(bindings)] = defaultdict(list)
            for use in self._names.uses_of(bindings):
                for reaching in self._flow.reaching(use)[:MOST]:
                    found[reaching].append(use)
        readers = self._readers[id(bindings)]
        # `total += x` reads the variable too, and passes it on.
        updates = (b for b in bindings[:MOST] if isinstance(self._source.parent[b], ast.AugAssign))
        return [use for source in (binding, *updates) for use in readers[source]]

    def _callers(self, function: ast.AST) -> list[ast.Call]:
        calls = self._flow.callers(function)
        if getattr(function, "name", "") not in ("forward", "__call__") or self._flow.is_shared(
            function
        ):
            return calls
        classes = self._flow.relatives(self._flow.owner(function))
        made = (call for cls in classes for call in self._flow.instances(cls))
        own = (c for c in self._flow.calls_named("self") if self._flow.owner(c) in classes)
        return [*calls, *own, *(call for layer in made for call in self._flow.calls_of(layer))]
