"""What a file does with optimizers, wherever they were made."""

import ast
import re
import sys

from ..text.source import Source, receiver
from .flow import Flow
from .names import Names
from .signatures import is_known

LIBRARIES = {*sys.stdlib_module_names, "numpy", "fluid", "paddle"}
# As an attribute of anything but `self`, or as a text for getattr.
_OF_FLUID = re.compile(
    r"""(?<!self)[."'](current_step_lr|set_lr|apply_optimize|apply_gradients|regularization"""
    r"|_(global_)?learning_rate(_map)?|_accumulators\w*|_parameter_list|_regularization_coeff"
    r"|_momentum|_epsilon|_rho|_beta[12]|decorate|distributed_optimizer)\b"
)
_CLEARS = ("clear_gradients", "clear_gradient")
_CHANGES = ("append", "extend", "insert", "remove", "pop", "clear")


def is_unusual(source: Source, names: Names, flow: Flow) -> bool:
    """Whether it may do more with one than to make it, minimize a loss and clear the gradients."""
    for node, api in names.references:
        is_made = getattr(source.parent[node], "func", None) is node and is_known(api)
        if api.startswith("fluid.optimizer") and not is_made and not names.is_alias(node):
            return True
    steps = (source.parent[method] for method in flow.attributes["minimize"])
    return (
        bool(_OF_FLUID.search(source.code))
        or not all(_is_plain_step(source, step) for step in steps)
        or any(call.args or call.keywords for call in source.method_calls("backward"))
        or _hands_over_a_changing_list(source, names, flow)
    )


def _is_plain_step(source: Source, step: ast.AST) -> bool:
    if not isinstance(step, ast.Call) or not isinstance(source.parent[step], ast.Expr):
        return False
    given = [*map(type, step.args), *(keyword.arg for keyword in step.keywords)]
    return len(given) == 1 and given[0] is not None and given[0] is not ast.Starred


def _hands_over_a_changing_list(source: Source, names: Names, flow: Flow) -> bool:
    """It may be the parameters of an optimizer, which no longer sees the change."""
    lists = {value for value in changed(source, flow) if not isinstance(value, ast.Constant)}
    for call in source.all(ast.Call) if lists else ():
        if (names.dotted(call.func) or "paddle").partition(".")[0] not in LIBRARIES:
            given = (*call.args, *(keyword.value for keyword in call.keywords))
            if any(lists.intersection(flow.values(value)) for value in given):
                return True
    return False


def changed(source: Source, flow: Flow) -> set[ast.AST]:
    """What makes the lists that the file may change in place."""
    holders: list[ast.AST] = list(map(receiver, source.method_calls(*_CHANGES)))
    holders += (statement.target for statement in source.all(ast.AugAssign))
    holders += (i.value for i in source.all(ast.Subscript) if not isinstance(i.ctx, ast.Load))
    return {value for holder in holders for value in flow.values(holder)}


def clears_next(source: Source, step: ast.AST) -> bool:
    statement = source.statement(step)
    index = source.position(statement) + 1
    following = source.block(statement)[index : index + 1]
    called = (getattr(getattr(s, "value", None), "func", None) for s in following)
    return any(getattr(function, "attr", "") in _CLEARS for function in called)


def always_clears(source: Source, names: Names, flow: Flow) -> bool:
    """Whether each step of an optimizer shares its block with a call that clears the gradients.

    A scheduler steps too. So an optimizer is what is made as one, is cleared, or steps alone.
    """

    def block(node: ast.AST) -> int:
        return id(source.block(source.statement(node)))

    clears = source.method_calls("clear_grad", "clear_gradients")
    cleared, blocks = {ast.dump(receiver(call)) for call in clears}, set(map(block, clears))
    steps = source.method_calls("step", "minimize")
    served = {source.scope(step) for step in steps if block(step) in blocks}
    passes = {source.scope(call) for call in source.method_calls("backward")}
    for step in (step for step in steps if block(step) not in blocks):
        made = (names.called(value) for value in flow.values(receiver(step)))
        if any(re.fullmatch(r"(paddle|fluid)\.optimizer\.\w+", api) for api in made):
            return False
        if ast.dump(receiver(step)) in cleared or source.scope(step) in passes - served:
            return False
    return passes <= served
