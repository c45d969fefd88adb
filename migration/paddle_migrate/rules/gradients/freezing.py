"""fluid kept ``stop_gradient`` and ``trainable`` apart, and read the first during the pass."""

import ast

from ...analysis import order
from ...job import Job, rule
from ...text.source import is_literal, receiver
from ...training import sites
from ...training.slices import Slices
from ...training.verdicts import Verdict

_OTHER = {"trainable": "stop_gradient", "stop_gradient": "trainable"}


@rule()
def fix(job: Job) -> None:
    if job.is_old and job.gains("has_eager_engine"):
        _stop_earlier_uses(job)
    if not job.is_1x:
        return
    freezes = sites.freezes(job.source, job.flow)
    freezes = {site: pair for site, pair in freezes.items() if job.modes.at(pair[0]) != "static"}
    for site, (target, _) in freezes.items():
        if Verdict.STILL_MOVED in job.module.training.at(site):
            job.report(target, "freezing.still-moved")
        elif Verdict.RELEASED_LATE in job.module.training.at(site):
            job.report(target, "freezing.released-late")
        elif site[0] == "stop_gradient" and _stops_one_pass(job, target):
            job.report(target, "freezing.one-pass")
        _give_a_bool(job, target)
    _report_mixed_flags(job, list(freezes.values()))
    for call in job.flow.calls_named("setattr"):
        if _may_set_a_flag(job, call) and job.modes.at(call) != "static":
            job.report(call, "freezing.by-name")


def _stop_earlier_uses(job: Job) -> None:
    for target in job.flow.attributes["stop_gradient"]:
        if _comes_late(job, target):
            with job.attempt(target):
                helper, value = job.helper("stop_earlier_uses"), target.value
                job.edit.replace(value, f"{helper}(", job.edit.span(value), ")")
                job.report(target, "freezing.late")


def _may_set_a_flag(job: Job, call: ast.Call) -> bool:
    names = [value for name in call.args[1:2] for value in job.flow.values(name)]
    if all(isinstance(name, ast.Constant) for name in names):
        return any(is_literal(name, flag) for name in names for flag in _OTHER)
    return sites.is_a_parameter(job.source, job.flow, call.args[0])


def _stops_one_pass(job: Job, target: ast.Attribute) -> bool:
    """Whether a parameter is stopped between a loss and its pass, and released after that."""
    source, scope = job.source, job.source.scope(target)
    for call in source.method_calls("backward")[:32]:
        loss = receiver(call)
        if isinstance(loss, ast.Name) and source.scope(call) is scope:
            made = max(map(source.start, job.flow.reaching(loss)), default=source.start(call))
            later = (use for use in job.flow.attributes[target.attr] if source.scope(use) is scope)
            if made < source.start(target) < source.start(call):
                return any(source.start(use) > source.start(call) for use in later)
    return False


def _report_mixed_flags(job: Job, freezes: list[tuple[ast.Attribute, bool | None]]) -> None:
    """One flag now undoes the other, and tells of it."""
    setting = {target.attr for target, frozen in freezes if frozen is not False}
    releasing = {target.attr for target, frozen in freezes if not frozen}
    if releasing and job.module.training.has_untrainable:
        setting.add("trainable")
    for target, frozen in freezes:
        if not frozen and _OTHER[target.attr] in setting:
            job.report(target, "freezing.released", name=_OTHER[target.attr])
    for name in setting & releasing:
        for use in job.flow.attributes[_OTHER[name]]:
            if isinstance(use.ctx, ast.Load):
                job.report(use, "freezing.read", name=name)


def _give_a_bool(job: Job, target: ast.Attribute) -> None:
    """fluid took any value, such as 0."""
    statement = job.source.parent[target]
    assert isinstance(statement, ast.Assign)
    values = job.flow.values(statement.value)
    numbers = (v.value for v in values if isinstance(v, ast.Constant) and not _is_a_bool(v))
    if target.attr == "trainable" and any(numbers):
        job.report(target, "freezing.truthy")
    if not all(map(_is_a_bool, values)):
        with job.attempt(target):
            job.edit.replace(statement.value, "bool(", job.edit.span(statement.value), ")")


def _is_a_bool(node: ast.AST) -> bool:
    match node:
        case ast.Constant(value=bool()) | ast.Compare() | ast.UnaryOp(op=ast.Not()):
            return True
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name in ("bool", "any", "all", "isinstance", "startswith", "endswith")
    return False


def _comes_late(job: Job, target: ast.Attribute) -> bool:
    """Whether a computed tensor is stopped after something else was computed from it."""
    source, variable = job.source, target.value
    statement = source.parent[target]
    if not isinstance(statement, ast.Assign) or not is_literal(statement.value, True):
        return False
    if not isinstance(variable, ast.Name) or job.modes.at(target) == "static":
        return False
    made = job.flow.values(variable)
    if all(job.names.called(value).endswith((".to_variable", ".to_tensor")) for value in made):
        return False
    slices, bindings = Slices(source, job.names, job.flow), set(job.flow.reaching(variable))
    for use in job.names.uses(variable)[:50]:
        user = source.statement(use)
        if isinstance(user, ast.Assign | ast.AugAssign) and order.precedes(source, use, target):
            rebinds = any(source.statement(binding) is user for binding in bindings)
            is_same = not rebinds and not bindings.isdisjoint(job.flow.reaching(use))
            if is_same and use in slices.parts(user.value):
                return True
    return False
