"""A loss that is made of gradients, as a gradient penalty is, in a static graph."""

from ...analysis import order
from ...analysis.mode import GRADIENTS
from ...imports import below_imports
from ...job import Job, rule


@rule()
def fix(job: Job) -> None:
    calls = job.names.calls(GRADIENTS) if job.is_old else []
    steps = [*job.optimizers.steps, *job.names.calls(r".*\.append_backward")]
    calls = [
        call
        for call in calls
        if job.source.scope(call) is not job.source.tree
        or any(order.precedes(job.source, call, step) for step in steps)
    ]
    if not calls or not job.target.has_full_api or (job.plan.is_alone and not steps):
        return
    for call in calls if job.gains("has_full_api") else ():
        job.report(call, "second-order.more-terms")
    if not job.target.fc_has_second_derivative and job.releases[0].fc_has_second_derivative:
        uses = [node for node, _ in job.names.references if not job.names.is_alias(node)]
        with job.attempt(*calls):
            line = f"{job.helper('allow_second_derivatives')}()"
            job.edit.before(below_imports(job.source, uses), [line])
