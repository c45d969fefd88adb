"""Arguments and attributes that layers, executors and build strategies no longer have."""

import ast

from ..analysis.signatures import keyword
from ..analysis.source import is_literal
from ..job import Job
from .clip_classes import REMOVED

# By method: the keyword, its position, and the value that is today's behaviour.
_GONE = {
    "sublayers": ("include_sublayers", 0, True),
    "named_sublayers": ("include_sublayers", 1, True),
    "set_dict": ("include_sublayers", 1, True),
    "load_dict": ("include_sublayers", 1, True),
    "run": ("return_merged", 8, True),
}
_TUNING = ("enable_sequential_execution", "remove_unnecessary_lock", "is_distribution")


def fix(job: Job) -> None:
    if not job.names.has_fluid:
        return
    own = {function.name for function in job.source.functions}
    for method, (name, position, usual) in _GONE.items():
        for call in job.source.method_calls(method):
            if given := keyword(call, name, None if method in own else position):
                with job.attempt(call):
                    _drop(job, call, given, name, usual)
    for call in job.source.method_calls("set_dict", "load_dict"):
        if given := keyword(call, "stat_dict"):
            job.edit.name_argument(call, given, "state_dict")
    if job.target == "3.3":
        _drop_settings(job)


def _drop(job: Job, call: ast.Call, given: ast.expr, name: str, usual: bool) -> None:
    if getattr(call.func, "attr", "") == "sublayers" and is_literal(given, False):
        job.edit.replace(call, "[]")
        return job.report(call, "method.empty")
    if is_literal(given, usual) and given not in call.args[:-1]:
        job.edit.drop(call, given)
    else:
        return job.report(given, "method.gone", name=name)
    job.report(call, "method.changed", name=name)


def _drop_settings(job: Job) -> None:
    for name in (*_TUNING, "gradient_scale_strategy"):
        for setting in job.flow.attributes[name]:
            statement = job.source.parent[setting]
            if isinstance(statement, ast.Assign) and statement.targets == [setting]:
                job.mark(REMOVED, statement)
                job.edit.remove(statement)
                job.report(
                    setting, "method.changed" if name in _TUNING else "method.scale", name=name
                )
