"""In fluid each ``backward()`` replaced the gradients. From 2.0 it adds to them."""

import ast

from ...analysis import order
from ...analysis.signatures import keyword
from ...job import Job, rule
from ...text.source import receiver
from ...training import sites
from ...training.verdicts import Verdict


@rule()
def fix(job: Job) -> None:
    if not job.is_1x:
        return
    for call in job.source.method_calls("backward"):
        _drop_strategy(job, call)
    for site, call in sites.passes(job.source, job.flow, job.module.actors).items():
        verdicts = job.module.training.at(site)
        if job.module.calls_helper(receiver(call), "replacing", "replacing_without_hooks"):
            continue
        if verdicts or job.module.training.freezes_gradients:
            with job.attempt(call):
                _replace_gradients(job, call)
                is_meant = Verdict.LOST in verdicts and not _may_skip_a_step(job, call)
                job.report(call, f"accumulation.{'never-did' if is_meant else 'cleared'}")


def _replace_gradients(job: Job, call: ast.Call) -> None:
    loss = receiver(call)
    helper = job.helper("replacing" if job.target.has_eager_engine else "replacing_without_hooks")
    job.edit.replace(loss, f"{helper}(", job.edit.span(loss), ")")


def _may_skip_a_step(job: Job, call: ast.Call) -> bool:
    """Gradients that were meant to add up are used every few steps, whatever their values."""
    statement = job.source.statement(call)
    if isinstance(job.source.parent[statement], ast.Try):
        return True
    later = job.source.block(statement)[job.source.position(statement) + 1 :]
    tests = [other.test for other in later[:20] if isinstance(other, ast.If)]
    counts = (node for test in tests for node in ast.walk(test) if isinstance(node, ast.Mod))
    return bool(tests) and not any(counts)


def _drop_strategy(job: Job, call: ast.Call) -> None:
    """A ``BackwardStrategy`` only fixed the order in which gradients were summed."""
    given = keyword(call, "backward_strategy", 0)
    if given is None:
        return
    made = {job.names.called(value) for value in job.flow.values(given)}
    # An optimizer's backward is given a loss, and its result is used.
    is_alone = isinstance(job.source.parent[call], ast.Expr) and len(call.args) == 1
    is_of_a_loss = is_alone and not job.flow.callee(call) and _is_minimized(job, receiver(call))
    if made != {"fluid.dygraph.BackwardStrategy"} and given in call.args and not is_of_a_loss:
        return
    job.edit.drop(call, given)
    uses = job.names.uses(given) if isinstance(given, ast.Name) else []
    statements = [job.source.statement(use) for use in uses if use is not given]
    if isinstance(given, ast.Name) and all(isinstance(s, ast.Assign) for s in statements):
        for use in (*job.names.bindings(given.id, given), *uses):
            statement = job.source.statement(use)
            if isinstance(statement, ast.Assign):
                job.discard(statement)
                job.edit.remove(statement)


def _is_minimized(job: Job, loss: ast.expr) -> bool:
    given = (keyword(step, "loss", 0) for step in job.optimizers.steps)
    return order.path(loss) in {order.path(value) for value in given if value} - {None}
