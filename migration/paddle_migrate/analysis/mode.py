"""Whether code builds a static graph or runs in dygraph mode."""

import ast
import re

from .flow import Flow
from .names import Names
from .source import Source

STATIC = re.compile(
    r"(fluid|paddle\.static)\.(data|Executor|program_guard|CompiledProgram|ParallelExecutor)"
    r"|fluid\.BuildStrategy"
    r"|fluid\.layers\.(data|fc|conv2d|embedding|batch_norm|py_reader)|fluid\.clip\.set_gradient_clip"
)
_DYGRAPH = re.compile(
    r"fluid\.(dygraph\.(guard|to_variable|enable_dygraph)|enable_(dygraph|imp\w+))"
)
_GUARDS = {
    "fluid.dygraph.guard": "dygraph",
    "fluid.program_guard": "static",
    "paddle.static.program_guard": "static",
}


def mode_at(source: Source, names: Names, flow: Flow, node: ast.AST, depth: int = 0) -> str | None:
    """ "static", "dygraph", or None if the file does not tell."""
    scope = source.scope(node)
    for outer in source.ancestors(node):
        for item in outer.items if isinstance(outer, ast.With) else ():
            if mode := _GUARDS.get(names.called(item.context_expr)):
                return mode
    # Only a dygraph loss has a backward() that takes no loss.
    eager = [c for c in source.method_calls("backward") if not c.args and not c.keywords]
    eager += source.method_calls("clear_gradients")
    if scope is not source.tree and any(source.scope(call) is scope for call in eager):
        return "dygraph"
    if depth < 3:
        modes = {mode_at(source, names, flow, call, depth + 1) for call in flow.callers(scope)}
        if len(modes) == 1 and None not in modes:
            return modes.pop()
    static = any(STATIC.fullmatch(api) for _, api in names.references)
    dygraph = bool(eager) or any(_DYGRAPH.fullmatch(api) for _, api in names.references)
    return None if static == dygraph else "static" if static else "dygraph"
