"""fluid kept ``stop_gradient`` and ``trainable`` apart, and read the first during the pass."""

import ast

from ...analysis import order
from ...job import Job, rule
from ...text.source import is_literal
from ...training import sites
from ...training.slices import Slices
from ...training.verdicts import Verdict


@rule()
def fix(job: Job) -> None:
    if not job.is_old:
        return
    for site, (target, freezes) in sites.freezes(job.source, job.flow).items():
        training = job.module.training
        if Verdict.STILL_MOVED in training.at(site):
            job.report(target, "freezing.still-moved")
        may_release = site[0] == "stop_gradient" and not freezes
        if may_release and training.has_untrainable and job.modes.at(target) != "static":
            job.report(target, "freezing.released")
    if job.target.has_tensor_hooks:
        for target in job.flow.attributes["stop_gradient"]:
            if _comes_late(job, target):
                with job.attempt(target):
                    helper, value = job.helper("stop_earlier_uses"), target.value
                    job.edit.replace(value, f"{helper}(", job.edit.span(value), ")")
                    job.report(target, "freezing.late")


def _comes_late(job: Job, target: ast.Attribute) -> bool:
    """Whether a computed tensor is stopped after something else was computed from it."""
    source, variable = job.source, target.value
    statement = source.parent[target]
    if not isinstance(statement, ast.Assign) or not is_literal(statement.value, True):
        return False
    if not isinstance(variable, ast.Name) or job.modes.at(target) == "static":
        return False
    made = job.flow.values(variable)
    if all(job.names.called(value) == "fluid.dygraph.to_variable" for value in made):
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
