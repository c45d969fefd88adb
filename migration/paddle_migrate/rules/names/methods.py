"""Arguments and attributes that layers, executors and build strategies no longer have."""

import ast

from ...analysis.signatures import keyword
from ...job import Job, rule
from ...text.source import is_literal, receiver

# By method: the keyword and its position. For each, True is today's behaviour.
_GONE = {
    "sublayers": ("include_sublayers", 0),
    "named_sublayers": ("include_sublayers", 1),
    "run": ("return_merged", 8),
}
_OF_LOD = {
    "recursive_sequence_lengths": "lengths_of_lod",
    "has_valid_recursive_sequence_lengths": "has_valid_lod",
}
_TUNING = ("enable_sequential_execution", "remove_unnecessary_lock", "is_distribution")


@rule()
def fix(job: Job) -> None:
    if not job.is_old:
        return
    own = {function.name for function in job.source.functions}
    is_later = job.releases[-1].sublayers_may_include_self
    for method, (name, position) in _GONE.items():
        for call in job.source.method_calls(method):
            is_other = method in own or ("layers" in method and is_later)
            if given := keyword(call, name, None if is_other else position):
                with job.attempt(call):
                    _drop(job, call, given, name)
    _tensor_members(job)
    if not job.target.has_execution_strategy:
        _drop_settings(job)
    for method in sorted(_OF_LOD.keys() - own) if job.target.has_dense_tensor else ():
        for call in job.source.method_calls(method):
            with job.attempt(call):
                _to_helper(job, call, _OF_LOD[method])


def _tensor_members(job: Job) -> None:
    source = job.source
    for call in source.method_calls("to_string"):
        if job.module.types.may_be(receiver(call)) and job.modes.at(call) != "static":
            with job.attempt(call):
                job.edit.replace(call, "str(", job.edit.span(receiver(call)), ")")
                job.report(call, "method.changed", name="to_string")
    for name in ("_ivar", "_run_backward", "_alive_vars"):
        for use in job.flow.attributes[name]:
            job.report(use, "method.private", name=name)
    for use in job.flow.attributes["shape"] if job.target.has_new_ir else ():
        match source.parent[use]:
            case ast.Compare(ops=[ast.Eq() | ast.NotEq()], comparators=[ast.Tuple()]):
                if job.module.types.may_be(use.value) and job.modes.at(use) != "static":
                    job.report(use, "method.shape")


def _to_helper(job: Job, call: ast.Call, helper: str) -> None:
    assert isinstance(call.func, ast.Attribute)
    job.edit.replace(call, f"{job.helper(helper)}(", job.edit.span(call.func.value), ")")
    job.report(call, "method.changed", name=call.func.attr)


def _drop(job: Job, call: ast.Call, given: ast.expr, name: str) -> None:
    if getattr(call.func, "attr", "") == "sublayers" and is_literal(given, False):
        job.edit.replace(call, "[]")
        job.report(call, "method.empty")
    elif is_literal(given, True) and given not in call.args[:-1]:
        job.edit.drop(call, given)
        job.report(call, "method.changed", name=name)
    else:
        job.report(given, "method.gone", name=name)


def _drop_settings(job: Job) -> None:
    for name in (*_TUNING, "gradient_scale_strategy"):
        for setting in job.flow.attributes[name]:
            statement = job.source.parent[setting]
            if isinstance(statement, ast.Assign) and statement.targets == [setting]:
                job.discard(statement)
                job.edit.remove(statement)
                job.report(
                    setting, "method.changed" if name in _TUNING else "method.scale", name=name
                )
