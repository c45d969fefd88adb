"""Whether code builds a static graph or runs in dygraph mode."""

import ast
import re
from collections.abc import Mapping

from ..text.source import Source
from . import units
from .flow import Flow
from .names import Names

STATIC = re.compile(
    r"(fluid|paddle\.static)\.(data|Executor|program_guard|CompiledProgram|ParallelExecutor)"
    r"|fluid\.BuildStrategy"
    r"|fluid\.layers\.(data|fc|conv2d|embedding|batch_norm|py_reader|While|Switch|StaticRNN)"
    r"|fluid\.clip\.set_gradient_clip"
)
GRADIENTS = r"(fluid(\.backward)?|paddle\.static)\.gradients"
RUNS_STATIC = re.compile(r"(fluid|paddle\.static)\.(Executor|ParallelExecutor)")
ENTERS_DYGRAPH = re.compile(
    r"fluid\.(dygraph\.guard|enable_(dygraph|imp\w+))|paddle\.disable_static"
)
RUNS_EAGERLY = re.compile(r"paddle\.(to_tensor|no_grad|grad)")
"""From 2.0 nothing needs to enter dygraph mode."""
_DYGRAPH = re.compile(r"fluid\.(dygraph\.(guard|to_variable)|enable_(dygraph|imp\w+))")
_GUARDS = {
    "fluid.dygraph.guard": "dygraph",
    "fluid.program_guard": "static",
    "paddle.static.program_guard": "static",
}


class Modes:
    def __init__(
        self, source: Source, names: Names, flow: Flow, planned: Mapping[str, frozenset[str]]
    ) -> None:
        """``planned``: for each unit, the modes of the programs that reach it."""
        self._planned = planned
        self._source, self._names, self._flow = source, names, flow
        # Only a dygraph loss has a backward() that takes no loss.
        eager = [c for c in source.method_calls("backward") if not c.args and not c.keywords]
        eager = [call for call in eager if not flow.callee(call)]
        self._eager = {source.scope(c) for c in eager + source.method_calls("clear_gradients")}
        used = {api for _, api in names.references}
        static = any(map(STATIC.fullmatch, used))
        dygraph = bool(self._eager) or any(map(_DYGRAPH.fullmatch, used))
        self.has_dygraph = dygraph
        self._of_file = None if static == dygraph else "static" if static else "dygraph"

    def is_in_layer(self, node: ast.AST) -> bool:
        """Whether ``self`` is a dygraph layer at this node."""
        owner = self._flow.owner(node)
        if owner is None or not self._names.bindings("self", node):
            return False
        classes = self._flow.lineage(owner)
        bases = {self._names.api(base) or "" for cls in classes for base in cls.bases}
        if any(base.startswith(("fluid.dygraph.", "paddle.nn.")) for base in bases):
            return True
        # The base is in another file.
        methods = {getattr(member, "name", "") for cls in classes for member in cls.body}
        return "forward" in methods and bool(bases - {""}) and self._of_file != "static"

    def at(self, node: ast.AST, depth: int = 0) -> str | None:
        """The mode in which a node runs: static, dygraph, or None if the file does not tell."""
        scope = self._source.scope(node)
        for outer in self._source.ancestors(node):
            for item in outer.items if isinstance(outer, ast.With) else ():
                if mode := _GUARDS.get(self._names.called(item.context_expr)):
                    return mode
        if scope is not self._source.tree and scope in self._eager:
            return "dygraph"
        callers = self._flow.callers(scope) if depth < 3 else []
        modes = {self.at(call, depth + 1) for call in callers}
        return modes.pop() if len(modes) == 1 and None not in modes else self._around(node)

    def _around(self, node: ast.AST) -> str | None:
        modes = set(
            self._planned.get(units.place(self._source, node)[0], ()) if self._planned else ()
        )
        if not modes:
            return self._of_file
        # A file's layers may serve one mode, and its functions the other.
        return modes.pop() if len(modes) == 1 else None
