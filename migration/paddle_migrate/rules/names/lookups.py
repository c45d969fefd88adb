"""What fluid code reached by its name: with ``LayerHelper``, ``getattr`` and ``hasattr``."""

import ast

from ...analysis import order
from ...analysis.signatures import is_starred, keyword
from ...analysis.spellings import canonical
from ...errors import Unsure
from ...job import Job, rule
from ...mapping import loader
from ...text.source import is_none, receiver
from . import activation, mentions


@rule()
def fix(job: Job) -> None:
    done: set[ast.AST] = set()
    for call in job.names.calls(r"fluid\.layer_helper\.LayerHelper"):
        try:
            with job.atomic():
                done.update(_from_helper(job, call))
        except Unsure:
            continue  # The tables rewrite it, with a note on custom operators.
    for call in job.source.method_calls("append_activation") if job.is_old else ():
        if receiver(call) not in done and not is_starred(call):
            with job.attempt(call):
                _from_method(job, call)
    for node, api in job.names.references:
        lookup = job.source.parent[node]
        if api == "fluid.layers" and isinstance(lookup, ast.Call) and len(lookup.args) == 2:
            _from_getattr(job, lookup)
        if isinstance(lookup, ast.Call) and ast.unparse(lookup.func) == "hasattr":
            with job.attempt(lookup):
                _from_hasattr(job, lookup, api)


def _from_helper(job: Job, helper: ast.Call) -> list[ast.AST]:
    """Only if all that the helper does is to append its activation. Returns its uses."""
    source, act = job.source, keyword(helper, "act")
    made = source.parent[helper]
    uses: list[ast.AST] = [helper]
    if act is None or is_none(act) or is_starred(helper) or len(helper.keywords) > 1:
        raise Unsure("")
    if isinstance(made, ast.Assign) and isinstance(name := made.targets[0], ast.Name):
        uses = list(job.names.uses(name))
        is_next = all(
            source.position(source.statement(use)) == source.position(made) + 1 for use in uses
        )
        if len(job.names.bindings(name.id, name)) > 1 or not (
            is_next or isinstance(act, ast.Constant)
        ):
            raise Unsure("")
        job.edit.remove(made)
    for use in uses:
        method = source.parent[use]
        call = source.parent[method]
        if (
            getattr(method, "attr", "") != "append_activation"
            or not isinstance(call, ast.Call)
            or len(call.args) != 1
        ):
            raise Unsure("")
        job.edit.replace(call, *activation.of_tensor(job, call, [job.edit.span(call.args[0])], act))
    job.discard(helper)
    job.report(helper, "mapping.by-name")
    return uses


def _from_method(job: Job, call: ast.Call) -> None:
    """In the dygraph mode of 3.3, a helper's own leaky_relu and softplus raise."""
    helper, value, act = receiver(call), keyword(call, "input_var", 0), keyword(call, "act", 1)
    if value is None or job.flow.callee(call):
        return
    if getattr(helper, "attr", "") == "_helper" and act and len(call.args + call.keywords) == 2:
        job.edit.replace(call, *activation.of_tensor(job, call, [job.edit.span(value)], act))
    elif act is None and order.path(helper) and _is_layer_helper(job, helper):
        named = job.edit.span(helper), '.kwargs.get("act"))'
        job.edit.replace(call, f"{job.helper('activate')}(", job.edit.span(value), ", ", *named)
    else:
        return
    job.report(call, "mapping.by-name")


def _is_layer_helper(job: Job, node: ast.expr) -> bool:
    made = {job.names.called(value) for value in job.flow.values(node)}
    return made == {"fluid.layer_helper.LayerHelper"}


def _from_getattr(job: Job, lookup: ast.Call) -> None:
    call, name = job.source.parent[lookup], lookup.args[1]
    if ast.unparse(lookup.func) != "getattr" or not isinstance(call, ast.Call):
        return
    values = job.flow.values(name)
    names = [value.value for value in values if isinstance(value, ast.Constant)]
    are_activations = all(value is None or value in activation.FUNCTIONS for value in names)
    if call.func is lookup and len(call.args) == 1 and not call.keywords and are_activations:
        with job.attempt(call):
            job.edit.replace(
                call, *activation.of_tensor(job, call, [job.edit.span(call.args[0])], name)
            )
            job.report(call, "mapping.by-name" if len(names) == len(values) else "mapping.any-name")


def _from_hasattr(job: Job, test: ast.Call, module: str) -> None:
    """A name that has only moved is asked for in its new place: a build may lack it."""
    match test.args:
        case [_, ast.Constant(value=str(name))]:
            row = loader.rows().get(canonical(f"{module}.{name}"))
            if row is None:
                return
            form = mentions.unconditional(job, row)
            if form and form.is_name and form.new.startswith("paddle."):
                owner, _, new = form.new.rpartition(".")
                job.edit.replace(test, f'hasattr({owner}, "{new}")')
            else:
                job.edit.replace(test, "True")
            job.discard(test)
            job.report(test, "mapping.known", api=row.name)
