"""Optimizers move to ``paddle.optimizer`` where the file proves that nothing changes.

The others get the tables' classes, which act as fluid's did. A file has one kind or the other, so
that no call can reach both.
"""

import ast
from contextlib import suppress

from ...analysis import order, signatures
from ...analysis.signatures import Arguments, is_starred, keyword
from ...errors import Unsure
from ...job import Job, rule
from ...releases import LAST_FLUID
from ...text.source import is_none, receiver
from .. import renames
from ..clipping import minimize_clip, param_attr_clip, placement, set_clip
from . import proofs, raw_gradients, schedules

_KEYWORDS = {"parameter_list": "parameters", "regularization": "weight_decay"}
_SUCCESSORS = {
    f"fluid.optimizer.{name}": renames.Rename(f"paddle.optimizer.{name}", _KEYWORDS, positional)
    for name, positional in (
        ("SGD", 1),
        ("Momentum", 2),
        ("Adamax", 4),
        ("Adagrad", 2),
        ("RMSProp", 5),
    )
}
_RENAMED_METHODS = {"clear_gradients": "clear_grad", "current_step_lr": "get_lr"}
_SAME_ATTRIBUTES = {
    *("minimize", "backward", "apply_gradients", "state_dict", "get_opti_var_name_list"),
    *("_grad_clip", "_parameter_list", "_get_accumulator", "_name", "type"),
}


@rule(set_clip.fix, minimize_clip.fix, param_attr_clip.fix)
def fix(job: Job) -> None:
    calls = job.optimizers.constructors
    with suppress(Unsure), job.atomic():
        if calls and (proofs.is_used_plainly(job) or _are_all_in_sight(job)):
            for call in calls:
                _move(job, call)
            return
    for call in calls:
        _keep(job, call)


def _are_all_in_sight(job: Job) -> bool:
    """Whether the file makes every optimizer that it steps, and only calls their classes."""
    optimizers, names = job.optimizers, job.names
    made = set(optimizers.constructors)
    for reach in (optimizers.reach(receiver(step)) for step in optimizers.steps):
        if reach.unknown or not made.issuperset(origin.node for origin in reach.built):
            return False
    return all(
        getattr(job.source.parent[node], "func", None) is node or names.is_alias(node)
        for node, api in names.references
        if api.startswith("fluid.optimizer")
    )


def _arguments(job: Job, call: ast.Call) -> Arguments:
    return {k: v for k, v in job.arguments(call).items() if not job.edit.is_dropped(call, v)}


def _move(job: Job, call: ast.Call) -> None:
    successor, arguments = _SUCCESSORS.get(job.names.called(call)), _arguments(job, call)
    rate = arguments.get("learning_rate")
    if successor is None or _changes_own_decay(job, call):
        raise proofs.unproven()
    if not proofs.is_used_plainly(job) and not proofs.stays_here(job, call):
        raise proofs.unproven()
    if proofs.may_share_its_rate(job, call):
        raise proofs.unproven()
    listed = arguments.get("parameter_list")
    if listed and _may_be_names(job, listed):
        raise proofs.unproven()
    if (listed and proofs.is_changed(job, listed)) or raw_gradients.may_matter(job, call):
        raise proofs.unproven()
    if job.flow.attributes["_regularization_coeff"]:
        raise proofs.unproven()  # Momentum would read it once.
    if rate and not proofs.must_be_a_number(job, call) and not proofs.is_number(job, rate):
        schedules.step_by_hand(job, call, rate)
    for use in job.optimizers.uses(call):
        _adapt_use(job, use, listed)
    if "parameter_list" not in arguments and job.modes.at(call) == "dygraph":
        if job.releases[0].optimizers_take_parameters:
            raise proofs.unproven()  # It must be for a static graph, whatever the file suggests.
        _add_parameters(job, call, "parameters")
    renames.apply(job, call, successor, arguments)
    job.claim(call)
    job.report(call, "optimizer.renamed", new=successor.new)


def _may_be_names(job: Job, listed: ast.expr) -> bool:
    """A static graph's optimizer took names too."""
    methods = (
        getattr(getattr(value, "func", None), "attr", "") for value in job.flow.values(listed)
    )
    return job.modes.at(listed) != "dygraph" and not all(m.endswith("parameters") for m in methods)


def _changes_own_decay(job: Job, call: ast.Call) -> bool:
    """Whether the successor would add its decay to a parameter's own."""
    return (
        job.names.called(call) == "fluid.optimizer.Momentum"
        and not job.target.momentum_respects_own_decay
        and not is_none(job.arguments(call).get("regularization"))
    )


def _adapt_use(job: Job, use: ast.Attribute, own: ast.expr | None) -> None:
    if use.attr in _RENAMED_METHODS:
        return job.edit.rename_attribute(use, _RENAMED_METHODS[use.attr])
    if use.attr not in _SAME_ATTRIBUTES:
        raise proofs.unproven()
    if use.attr not in ("minimize", "backward"):
        return
    step = job.source.parent[use]
    if not isinstance(step, ast.Call) or is_starred(step):
        raise proofs.unproven()
    clip = keyword(step, "grad_clip")
    if clip and not job.edit.is_dropped(step, clip):
        raise proofs.unproven()
    if (listed := keyword(step, "parameter_list", 2)) is None:
        return
    mode = job.modes.at(step)
    if own is None or is_none(listed) or mode == "static" or ast.dump(own) == ast.dump(listed):
        if listed not in step.args:
            job.edit.name_argument(step, listed, "parameters")
        return
    if mode is None or len(job.optimizers.reach(use.value).built) > 1:
        raise proofs.unproven()
    # In dygraph mode, 1.7.2 and 1.8.5 train the constructor's list, whatever minimize is given.
    if listed in step.args:
        job.edit.replace(listed, "None")
    else:
        job.edit.drop(step, listed)
    job.report(listed, "optimizer.ignored-list")


def _keep(job: Job, call: ast.Call) -> None:
    """The tables name its class. That takes the arguments of 1.8."""
    job.report(call, "optimizer.kept")
    if is_starred(call):
        return
    with job.attempt(call):
        arguments = _arguments(job, call)
        names = signatures.parameters(job.names.called(call), LAST_FLUID.name)
        placed = zip(names, call.args, strict=False)
        same = next((i for i, (n, v) in enumerate(placed) if arguments.get(n) is not v), len(names))
        renames.apply(job, call, renames.Rename("", positional=same), arguments)
        if _changes_own_decay(job, call):
            job.report(call, "momentum-decay.kept")
        rate = arguments.get("learning_rate")
        if rate and any(schedules.is_schedule(job, value) for value in job.flow.values(rate)):
            job.report(rate, "lr-schedule.helper")
        if "parameter_list" in arguments or job.releases[0].optimizers_take_parameters:
            return
        if job.modes.at(call) == "dygraph" and not _lists_at_steps(job, call):
            with job.attempt(call):
                _add_parameters(job, call, "parameter_list")


def _minimizes(job: Job, call: ast.Call) -> list[ast.Call]:
    steps = (job.source.parent[use] for use in job.optimizers.uses(call) if use.attr == "minimize")
    return [step for step in steps if isinstance(step, ast.Call)]


def _lists_at_steps(job: Job, call: ast.Call) -> list[ast.expr]:
    """The list that each ``minimize`` is given, unless one has none."""
    lists = [keyword(step, "parameter_list", 2) for step in _minimizes(job, call)]
    return list(filter(None, lists)) if all(lists) else []


def _add_parameters(job: Job, call: ast.Call, name: str) -> None:
    """Up to 1.6 a dygraph optimizer trained whatever had a gradient."""
    source, steps = job.source, _minimizes(job, call)
    if lists := _lists_at_steps(job, call):
        if len(set(map(ast.dump, lists))) > 1 or not placement.is_same_at(
            job, lists[0], lists[0], call
        ):
            raise proofs.unproven()
        return job.edit.append(call, name, *job.edit.copy(lists[0]))
    cleared = {
        order.path(use.value): use.value
        for use in job.flow.attributes["clear_gradients"]
        if any(source.scope(use) is source.scope(step) for step in steps)
    }
    if len(cleared) == 1:
        path, model = cleared.popitem()
        if path and placement.is_same_at(job, model, model, call):
            job.edit.append(call, name, f"{path}.parameters()")
            return job.report(call, "optimizer.guessed-parameters", model=path)
    raise Unsure("optimizer.no-parameters")
