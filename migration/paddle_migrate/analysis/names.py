"""Which API a name stands for, under any import form or alias."""

import ast
import builtins
import re
from collections import defaultdict
from functools import cached_property
from itertools import chain

from ..helpers import COMPAT
from ..mapping import loader
from ..project.plan import Links
from ..text.source import Source, is_none
from .bindings import Bindings, bound_name
from .spellings import canonical, is_module, is_starred_from

# Besides the builtins: what Python 2, IPython and the import system provide.
_GIVEN = {
    *dir(builtins),
    "xrange",
    "unicode",
    "basestring",
    "long",
    "reload",
    "raw_input",
    "reduce",
}
_GIVEN |= {"display", "get_ipython", "__file__", "__path__", "__class__", "WindowsError"}
_NO_LINKS = Links()


def is_fluid(name: str | None) -> bool:
    return name is not None and (name == "fluid" or name.startswith("fluid."))


def short(name: str) -> str:
    return name[7:] if f"{name}.".startswith("paddle.fluid.") else name


class Names(Bindings):
    def __init__(self, source: Source, links: Links = _NO_LINKS) -> None:
        super().__init__(source)
        self.links = links
        self._known: dict[ast.AST, str | None] = {}
        self._meanings: dict[int, dict[str | None, None]] = {}
        self._calls: dict[str, list[ast.Call]] = {}
        self._stars = [self.imported(a)[:-2] for a in source.all(ast.alias) if a.name == "*"]

    def imported(self, alias: ast.alias) -> str:
        """The full name of what an import loads, through any files that only pass it on."""
        return self._followed(self.written(alias))

    def _followed(self, name: str) -> str:
        return self.links.imported.get(name, name)

    def written(self, alias: ast.alias) -> str:
        statement = self._source.parent[alias]
        if isinstance(statement, ast.ImportFrom):
            module = f"{statement.module}." if statement.module else ""
            return short(f"{'.' * statement.level}{module}{alias.name}")
        return short(alias.name)

    def api(self, node: ast.AST | None) -> str | None:
        """The dotted name of an imported thing, with ``paddle.fluid`` as ``fluid``."""
        name = self.dotted(node) if node else None
        return canonical(name) if name and is_fluid(name) else name

    def called(self, node: ast.AST | None) -> str:
        """The API that a node calls, or the empty string."""
        return (self.api(node.func) or "") if isinstance(node, ast.Call) else ""

    def dotted(self, node: ast.AST) -> str | None:
        """The same as ``api``, under the path that the code spells."""
        if node not in self._known:
            self._known[node] = None  # Ends a cycle of aliases.
            self._known[node] = self._resolve(node)
        return self._known[node]

    def _resolve(self, node: ast.AST) -> str | None:
        match node:
            case (
                ast.Attribute(value=value, attr=attr)
                | ast.Call(func=ast.Name(id="getattr"), args=[value, ast.Constant(value=str(attr))])
            ):
                base = self.dotted(value)
                return base and self._followed(short(f"{base}.{attr}"))
            case ast.Call(args=[ast.Constant(value=str(module))]):
                loads = self.called(node) == "importlib.import_module" or self.is_stand_in(node)
                return short(module) if loads else None
            case ast.Name(id=name, ctx=ast.Load()):
                if bindings := self.bindings(name, node):
                    return self.meaning_of(bindings)
                return self._starred(name)
        return None

    def _starred(self, name: str) -> str | None:
        if not self._stars:
            return None
        if name in self.links.starred or f"*{name}" in self.links.imported:
            return self._followed(f"*{name}")
        for module in self._stars:
            if is_fluid(module) and is_starred_from(module, name):
                return f"{module}.{name}"
        is_sure = all(map(is_fluid, self._stars)) and name not in _GIVEN
        return f"{self._stars[-1]}.{name}" if is_sure else None

    def is_builtin(self, name: ast.Name) -> bool:
        return name.id in _GIVEN and not self.bindings(name.id, name)

    def meanings(self, bindings: list[ast.AST]) -> dict[str | None, None]:
        """The dotted names that a variable is given, in order. None stands for any other value."""
        if bindings and id(bindings) not in self._meanings:
            self._meanings[id(bindings)] = {None: None}  # Ends a cycle of aliases.
            # `fluid = None` after a failed import is no second meaning.
            live = (b for b in bindings if not self._is_placeholder(b) and not self.is_hidden(b))
            found = map(self._meaning, live)
            self._meanings[id(bindings)] = dict.fromkeys(found)
        return self._meanings[id(bindings)] if bindings else {}

    def is_hidden(self, binding: ast.AST) -> bool:
        """Whether a later import at top level takes the name before anything has read it."""
        source = self._source
        if not isinstance(binding, ast.alias) or source.scope(binding) is not source.tree:
            return False
        bindings = self.bindings(bound_name(binding), binding)
        last = bindings[-1] if len(bindings) <= 8 else binding
        return (
            isinstance(last, ast.alias)
            and source.parent[source.parent[last]] is source.tree
            and source.start(last) > source.start(binding)
            and self._meaning(last) != self._meaning(binding)
            and all(source.start(use) > source.start(last) for use in self.uses_of(bindings))
        )

    def meaning_of(self, bindings: list[ast.AST]) -> str | None:
        first, *others = self.meanings(bindings) or [None]
        is_one = all(first and other and canonical(other) == canonical(first) for other in others)
        return first if is_one else None

    def is_ambiguous(self, alias: ast.alias) -> bool:
        """Whether some use of what it imports cannot be told from something else."""
        if alias.name != "*":
            bindings = self.bindings(bound_name(alias), alias)
            return self.meaning_of(bindings) is None and bool(self.uses_of(bindings))
        reads = (name for name in self._source.all(ast.Name) if name.id not in _GIVEN)
        return any(not self.bindings(name.id, name) and not self.dotted(name) for name in reads)

    def is_stand_in(self, node: ast.AST) -> bool:
        """Whether it is the ``Removed("fluid...")`` that an earlier run wrote."""
        return isinstance(node, ast.Call) and self.helper_of(node.func) == "Removed"

    def helper_of(self, node: ast.AST) -> str | None:
        """The helper that it names, in the project's module or defined inline."""
        package, _, name = (self.dotted(node) or "").rpartition(".")
        return name if package.rpartition(".")[2].startswith(COMPAT) else None

    @cached_property
    def is_migrated(self) -> bool:
        return any(map(self.is_stand_in, self._source.all(ast.Call)))

    @cached_property
    def listed(self) -> list[str] | None:
        """``__all__``, if it is written out."""
        made = [self._source.parent[b] for b in self.bindings("__all__", self._source.tree)]
        values = [getattr(statement, "value", None) for statement in made]
        if not values or not all(isinstance(value, ast.List | ast.Tuple) for value in values):
            return None
        items = (
            getattr(item, "value", 0) for value in values for item in getattr(value, "elts", ())
        )
        return [item for item in items if isinstance(item, str)]

    @cached_property
    def exported(self) -> dict[str, str]:
        """The functions and classes of fluid that other files may take from this one."""
        tree, listed = self._source.tree, self.listed or ()
        own = ((name, self.meaning_of(self.bindings(name, tree)) or "") for name in listed)
        return {n: a for n, a in own if is_fluid(a) and not is_module(a)} | dict(
            self.links.exported
        )

    def _is_placeholder(self, binding: ast.AST) -> bool:
        parent = self._source.parent[binding]
        in_handler = isinstance(self._source.parent.get(parent), ast.ExceptHandler)
        return in_handler and isinstance(parent, ast.Assign) and is_none(parent.value)

    def _meaning(self, binding: ast.AST) -> str | None:
        parent = self._source.parent[binding]
        if isinstance(binding, ast.alias):
            whole = binding.asname or isinstance(parent, ast.ImportFrom)
            return self.imported(binding) if whole else bound_name(binding)
        if isinstance(binding, ast.ClassDef) and binding.name.rstrip("_") == "Removed":
            return f"{COMPAT}.Removed"
        return self.dotted(parent.value) if isinstance(parent, ast.Assign) else None

    @cached_property
    def references(self) -> list[tuple[ast.expr, str]]:
        """Each whole expression that names something in Paddle, in the order of the text."""
        found = []
        for name in self._source.all(ast.Name):
            node: ast.expr = name
            if self.dotted(node) is None:
                continue
            while isinstance(up := self._source.parent[node], ast.expr) and self.dotted(up):
                node = up
            api = self.api(node)
            if api and api.partition(".")[0] in ("fluid", "paddle"):
                found.append((node, api))
        return found

    @cached_property
    def has_fluid(self) -> bool:
        """Whether the file uses or imports fluid. One that does not is today's code already."""
        imported = (self.imported(alias) for alias in self._source.all(ast.alias))
        return any(map(is_fluid, (*imported, *(api for _, api in self.references))))

    @cached_property
    def _by_api(self) -> dict[str, list[tuple[int, ast.Call]]]:
        found = defaultdict(list)
        for index, (node, api) in enumerate(self.references):
            if isinstance(call := self._source.parent[node], ast.Call) and call.func is node:
                found[api].append((index, call))
        return found

    def calls(self, pattern: str) -> list[ast.Call]:
        """The calls of every API whose name matches."""
        if pattern not in self._calls:
            found = (calls for api, calls in self._by_api.items() if re.fullmatch(pattern, api))
            self._calls[pattern] = [call for _, call in sorted(chain.from_iterable(found))]
        return self._calls[pattern]

    def row_of(self, node: ast.expr) -> tuple[ast.expr, loader.Row | None]:
        """The longest part of a dotted name that has a row in the tables."""
        while is_fluid(api := self.api(node)):
            if (row := loader.rows().get(api or "")) or not isinstance(node, ast.Attribute):
                return node, row
            node = node.value
        return node, None

    def head_of(self, node: ast.expr) -> ast.expr:
        """The shortest part of a dotted name that is fluid's."""
        inner = node.args[0] if isinstance(node, ast.Call) else getattr(node, "value", None)
        return (
            self.head_of(inner)
            if isinstance(inner, ast.expr) and is_fluid(self.api(inner))
            else node
        )

    def alias_of(self, node: ast.expr) -> ast.Name | None:
        """The private variable that it is assigned to."""
        source, parent = self._source, self._source.parent[node]
        if not isinstance(parent, ast.Assign) or not isinstance(
            name := parent.targets[0], ast.Name
        ):
            return None
        is_public = source.scope(node) is source.tree and name.id in self.exported
        is_member = isinstance(source.scope(node), ast.ClassDef)
        return None if len(parent.targets) > 1 or is_public or is_member else name

    def is_alias(self, node: ast.expr) -> bool:
        """Whether it is only given a short name. Its uses are then rewritten, and it goes."""
        name = self.alias_of(node)
        return name is not None and any(self.api(use) for use in self.uses(name))
