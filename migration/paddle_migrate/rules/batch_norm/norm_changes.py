"""What the batch norm layers of 2.x did, and those of a later release do not."""

import ast
import re

from ...analysis import habits
from ...analysis.signatures import is_starred, keyword
from ...job import Job, rule
from ...text.source import is_literal, is_none
from ..names.mentions import is_derived_from

_OLD = r"fluid\.dygraph\.BatchNorm|paddle\.nn\.(layer\.norm\.)?BatchNorm"
_RANKED = r"paddle\.nn\.(layer\.norm\.)?(BatchNorm\dD|SyncBatchNorm)"


@rule()
def fix(job: Job) -> None:
    if job.releases[0].is_1x:
        return
    for node, api in job.names.references:
        if job.is_2x and re.fullmatch(_OLD, api) and is_derived_from(job, node):
            job.edit.replace(node, job.helper("FluidBatchNorm"))
            job.report(node, "batch-norm-change.base")
        elif api == "fluid.dygraph.BatchNorm" and not job.names.is_alias(node):
            job.edit.replace(node, "paddle.nn.BatchNorm")
            job.report(node, "batch-norm-change.same-class")
    for call in job.names.calls(_OLD) if job.is_2x else ():
        with job.attempt(call):
            _keep_options(job, call)
        attrs = keyword(call, "param_attr", 5), keyword(call, "bias_attr", 6)
        _report_frozen(job, call, *attrs)
        if keyword(call, "use_global_stats", 13):
            _stop_zero_rates(job, call, *attrs)
    for call in job.names.calls(_RANKED) if job.is_2x else ():
        attrs = keyword(call, "weight_attr", 3), keyword(call, "bias_attr", 4)
        _report_frozen(job, call, *attrs)
        _stop_zero_rates(job, call, *attrs)


def _keep_options(job: Job, call: ast.Call) -> None:
    act, is_test = keyword(call, "act", 1), keyword(call, "is_test", 2)
    was_ignored = job.gains("honours_is_test") and job.modes.at(call) != "static"
    if is_test and not is_literal(is_test, False) and was_ignored:
        job.edit.replace(is_test, "False")
        job.report(is_test, "batch-norm-change.is-test")
    acts = job.flow.values(act) if act else []
    if act and not all(isinstance(a, ast.Constant) and a.value != "leaky_relu" for a in acts):
        name, whole = job.helper("with_own_act"), job.edit.span(call)
        if job.gains("has_new_ir") and not job.module.calls_helper(job.source.parent[call], name):
            job.edit.replace(call, f"{name}(", whole, ")")
            job.report(act, "batch-norm-change.act")


def _options(job: Job, attr: ast.expr | None, name: str, place: int) -> list[ast.AST | None]:
    """What its ``ParamAttr`` may be given under that name. None where that cannot be seen."""
    found: list[ast.AST | None] = []
    for value in job.flow.values(attr) if attr else ():
        if isinstance(value, ast.Call) and job.names.called(value).endswith("ParamAttr"):
            given = keyword(value, name, place)
            found += job.flow.values(given) if given else [None] * is_starred(value)
        elif not isinstance(value, ast.Constant):
            found.append(None)
    return found


def _stop_zero_rates(job: Job, call: ast.Call, *attrs: ast.expr | None) -> None:
    """A gradient that changes no weight still counts towards the global norm."""
    rates = [rate for attr in attrs for rate in _options(job, attr, "learning_rate", 2)]
    is_unseen = None in rates and habits.SCALES_RATES in job.module.habits
    may_be_zero = any(r and not (isinstance(r, ast.Constant) and r.value) for r in rates)
    if (is_unseen or may_be_zero) and job.gains("zero_rate_has_gradient"):
        with job.attempt(call):
            job.edit.replace(call, f"{job.helper('stop_zero_rates')}(", job.edit.span(call), ")")
            job.report(call, "batch-norm-change.zero-rate")


def _report_frozen(job: Job, call: ast.Call, *attrs: ast.expr | None) -> None:
    if not job.gains("batch_norm_heeds_trainable"):
        return
    for attr in (attr for attr in attrs if attr and not is_none(attr)):
        flags = _options(job, attr, "trainable", 4)
        is_unseen = None in flags and habits.FREEZES_BY_ATTR in job.module.habits
        if is_unseen or any(flag and not is_literal(flag, True) for flag in flags):
            return job.report(call, "batch-norm-change.untrainable")
