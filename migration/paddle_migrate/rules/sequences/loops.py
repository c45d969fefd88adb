"""Gradients through the loops of a static graph."""

import ast

from ...analysis.signatures import keyword
from ...errors import Unsure
from ...imports import below_imports
from ...job import Job, rule

_LOOPS = r"fluid\.layers\.(While|while_loop)|paddle\.static\.nn\.(control_flow\.While|while_loop)"


@rule()
def fix(job: Job) -> None:
    if not job.is_old:
        return
    for join in _static_calls(job, r"fluid\.layers\.tensor_array_to_tensor")[1:]:
        job.report(join, "control-flow.joined-twice")
    if not (loops := _static_calls(job, _LOOPS)):
        return
    if not job.flow.calls_named("use_old_loops"):
        _keep_gradients(job, loops)
    if job.is_1x:
        _report_overwritten(job, loops)


def _report_overwritten(job: Job, loops: list[ast.Call]) -> None:
    for loop in loops:
        if job.names.called(loop) == "fluid.layers.while_loop":
            job.report(loop, "control-flow.overwritten")
    blocks = {job.source.statement(call) for call in job.source.method_calls("block")}
    for call in job.names.calls(r"fluid\.layers\.(assign|sums)"):
        written = keyword(call, "output", 1) or keyword(call, "out", 1)
        if written and not blocks.isdisjoint(job.source.ancestors(call)):
            job.report(call, "control-flow.overwritten")


def _static_calls(job: Job, pattern: str) -> list[ast.Call]:
    return [call for call in job.names.calls(pattern) if job.modes.at(call) != "dygraph"]


def _keep_gradients(job: Job, loops: list[ast.Call]) -> None:
    uses = [node for node, _ in job.names.references if not job.names.is_alias(node)]
    try:
        with job.atomic():
            line = f"{job.helper('use_old_loops')}()"
            job.edit.before(below_imports(job.source, uses), [line])
            key = "gradients-kept" if job.is_1x else "skipped-states"
    except Unsure:
        key = "gradients-cut"
    for loop in loops:
        job.report(loop, f"control-flow.{key}")
