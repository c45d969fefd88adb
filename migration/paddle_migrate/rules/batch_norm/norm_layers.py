"""``fluid.dygraph.BatchNorm`` becomes a layer that ``convert_sync_batchnorm`` converts."""

import ast
from contextlib import suppress

from ...analysis import habits, layer_uses, order
from ...analysis.signatures import Arguments, is_starred
from ...errors import Unsure
from ...job import Job, rule
from ...text.patch import Piece
from ...text.source import is_literal, is_none
from .. import renames
from ..names import activation
from ..names.mentions import is_derived_from

_API = "fluid.dygraph.BatchNorm"
_KEYWORDS = {"num_channels": "num_features", "param_attr": "weight_attr"}
_KEPT = ("num_channels", "momentum", "epsilon", "param_attr", "bias_attr")
_STATISTICS = ("moving_mean_name", "moving_variance_name")


@rule()
def fix(job: Job) -> None:
    if not job.releases[0].is_1x:
        return
    calls = job.names.calls(_API)
    mentions = habits.batch_norm_mentions(job.source, job.names)
    # Code that tests for the class, or derives from it, would not know the new layers.
    by_class = bool(calls or mentions) and habits.TESTS_FOR_BATCH_NORM in job.module.habits
    for call in calls:
        with job.attempt(call):
            arguments = job.arguments(call)
            _check_options(job, call, arguments)
            if not by_class:
                with suppress(Unsure), job.atomic():
                    _to_ranked(job, call, arguments)
                    continue
            _to_plain(job, call, arguments)
    for node in mentions if by_class else ():
        with job.attempt(node):
            if job.releases[0].layers_take_a_name:
                raise Unsure("source-release.unclear", releases=job.module.listed)
            is_base = is_derived_from(job, node)
            job.edit.replace(
                node, job.helper("FluidBatchNorm") if is_base else "paddle.nn.BatchNorm"
            )
            job.report(node, "batch-norm-plain.indirect")


def convertible(job: Job) -> set[ast.AST]:
    """The layers that become ones which ``convert_sync_batchnorm`` converts."""
    return {note.node for note in fix(job.module).notes if note.key == "batch-norm.ranked"}


def _is_set(arguments: Arguments, name: str) -> bool:
    return name in arguments and not (
        is_none(arguments[name]) or is_literal(arguments[name], False)
    )


def _honours_is_test(arguments: Arguments) -> bool:
    """Only the releases that also took a name_scope did."""
    return "name_scope" in arguments and _is_set(arguments, "is_test")


def _check_options(job: Job, call: ast.Call, arguments: Arguments) -> None:
    for name in ("fuse_with_relu", "trainable_statistics"):
        if _is_set(arguments, name):
            raise Unsure("batch-norm-plain.option", name=name)
    if _honours_is_test(arguments):
        raise Unsure("batch-norm-plain.option", name="is_test")
    if _is_set(arguments, "is_test"):
        job.report(arguments["is_test"], "batch-norm.is-test")
    if _may_be_frozen(job, arguments):
        job.report(call, "batch-norm-plain.frozen")


def _may_be_frozen(job: Job, arguments: Arguments) -> bool:
    given = (arguments[name] for name in ("param_attr", "bias_attr") if name in arguments)
    for attr in (value for argument in given for value in job.flow.values(argument)):
        api = job.names.called(attr)
        if isinstance(attr, ast.Call) and api == "fluid.ParamAttr" and not is_starred(attr):
            options = job.arguments(attr)
            rate = options.get("learning_rate", ast.Constant(1))
            moving = all(isinstance(v, ast.Constant) and v.value for v in job.flow.values(rate))
            if not moving or not is_literal(options.get("trainable", ast.Constant(True)), True):
                return True
        elif not is_none(attr):
            return True
    return False


def _to_plain(job: Job, call: ast.Call, arguments: Arguments) -> None:
    """The same class under its new name: it keeps its activation, and is never synchronised."""
    dropped: list[str] = [n for n in ("name_scope", "is_test", "fuse_with_relu") if n in arguments]
    acts = job.flow.values(arguments["act"]) if "act" in arguments else []
    # From 2.6 the layer's own leaky_relu raises.
    if not all(isinstance(act, ast.Constant) and act.value != "leaky_relu" for act in acts):
        dropped.append("act")
        act, helper = job.edit.span(arguments["act"]), job.helper("with_act")
        job.edit.replace(call, f"{helper}(", job.edit.span(call), ", ", act, ")")
    for name in dropped:
        job.edit.drop(call, arguments[name])
    staying = {name: value for name, value in arguments.items() if name not in dropped}
    row = renames.Rename("paddle.nn.BatchNorm", positional=1 + ("name_scope" in arguments))
    renames.apply(job, call, row, staying)
    job.report(call, "batch-norm-plain.unsynchronised")


def _to_ranked(job: Job, call: ast.Call, arguments: Arguments) -> None:
    usual_type = is_literal(arguments.get("dtype", ast.Constant("float32")), "float32")
    if _may_be_frozen(job, arguments) or not usual_type:
        raise Unsure("batch-norm-plain.unsynchronised")
    rank = layer_uses.rank(job, call)
    keeps_names = habits.READS_NAMES in job.module.habits
    kept = _KEPT + _STATISTICS * keeps_names
    staying = {name: value for name, value in arguments.items() if name in kept}
    for name, value in arguments.items():
        if name not in staying:
            job.edit.drop(call, value)
    new = f"paddle.nn.BatchNorm{rank}D"
    maker = f"{job.helper('named_batch_norm')}({new})" if keeps_names else new
    row = renames.Rename(maker, _KEYWORDS, positional=1 + ("name_scope" in arguments))
    renames.apply(job, call, row, staying)
    if "data_layout" in arguments:
        job.edit.append(call, "data_format", *job.edit.copy(arguments["data_layout"]))
    if _is_set(arguments, "use_global_stats"):
        # False would mean batch statistics even in evaluation mode.
        flag = arguments["use_global_stats"]
        otherwise = "" if is_literal(flag, True) else " or None"
        job.edit.append(call, "use_global_stats", *job.edit.copy(flag, operand=True), otherwise)
        job.report(flag, "batch-norm.global-stats")
    if _is_set(arguments, "act"):
        _apply_activation(job, call, arguments["act"])
    job.report(call, "batch-norm.ranked", new=new)


def _apply_activation(job: Job, call: ast.Call, act: ast.expr) -> None:
    """At each call of the layer, so that the keys of its state_dict stay as they are."""
    source = job.source
    target, uses = layer_uses.direct_calls(job, call)
    tail: list[Piece]
    if isinstance(act, ast.Constant) and act.value in activation.FUNCTIONS:
        head, rest = activation.around(job, str(act.value))
        tail = [rest]
    else:
        spelled = (v.value for v in job.flow.values(act) if isinstance(v, ast.Constant))
        name = f"{order.path(target)}_act"
        taken = name.rpartition(".")[2] in source.code
        if taken or any(
            value is not None and value not in activation.FUNCTIONS for value in spelled
        ):
            raise Unsure("batch-norm-plain.unsynchronised")
        job.edit.after(source.statement(call), [f"{name} = ", *job.edit.copy(act)])
        head, tail = f"{job.helper('activate')}(", [f", {name})"]
    for use in uses:
        job.edit.replace(use, head, job.edit.span(use), *tail)
