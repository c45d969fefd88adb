"""Optimizer classes that are chosen by their name or derived from, and what Adam's cannot keep."""

import ast
from contextlib import suppress
from itertools import takewhile

from ...analysis import order
from ...analysis.flow import MOST
from ...analysis.optimizer_uses import LIBRARIES
from ...analysis.signatures import keyword
from ...errors import Unsure
from ...job import Job, once_per_file, rule
from ...text.source import Function, is_literal, receiver

# Paddle still calls most of these, but no longer runs the operators that they used to append.
_PRIVATE_HOOKS = (
    *("_append_optimize_op", "_create_accumulators", "_finish_update", "_append_dgc_ops"),
    *("_create_optimization_pass", "_create_global_learning_rate", "_create_param_lr"),
    "_process_distribute_lookuptable",
)
_PARTS = (ast.expr, ast.comprehension, ast.keyword)
_ITERATORS = ("filter", "map", "iter", "reversed")


@rule()
def fix(job: Job) -> None:
    for node, api in job.names.references:
        if job.names.is_alias(node):
            continue
        if api == "fluid.optimizer.Adam" and job.releases[0].is_1x:
            job.report(node, "adam-epsilon.kept")
        elif api == "fluid.optimizer" or api.startswith("fluid.optimizer.__dict__"):
            while job.names.api(node) != "fluid.optimizer" and isinstance(node, ast.Attribute):
                node = node.value
            with job.attempt(node):
                helper = "optimizer_classes" if job.releases[0].is_1x else "optimizer_classes_2x"
                job.edit.replace(node, f"{job.helper(helper)}()")
                job.report(node, "optimizer.any-class")
    _report_sparse_adam(job)
    _report_overrides(job)
    _report_iterators(job)
    if job.releases[-1].averages_compound:
        _keep_averages(job)
    if job.is_old and job.target.has_full_api:
        for use in job.flow.attributes["_regularization_coeff"]:
            if order.path(use.value) != "self":
                job.edit.rename_attribute(use, "_coeff")


def _report_sparse_adam(job: Job) -> None:
    has_adam = any(api == "fluid.optimizer.Adam" for _, api in job.names.references)
    if job.releases[-1].sparse_adam_counts_from_two or (job.plan.is_alone and not has_adam):
        return
    for call in job.names.calls(r"fluid\..*[eE]mbedding"):
        if (sparse := keyword(call, "is_sparse")) and not is_literal(sparse, False):
            job.report(sparse, "adam-epsilon.sparse")


def _report_overrides(job: Job) -> None:
    for cls in job.source.all(ast.ClassDef):
        bases = [job.names.api(b) or "" for c in job.flow.lineage(cls) for b in c.bases]
        if any(base.startswith("fluid.optimizer.") for base in bases):
            for member in (m for m in cls.body if isinstance(m, Function)):
                if member.name == "apply_optimize":
                    job.report(member, "apply-optimize.kept")
                elif member.name in _PRIVATE_HOOKS:
                    job.report(member, "apply-optimize.private-hook", name=member.name)


def _report_iterators(job: Job) -> None:
    """fluid did not make a list of it, so the first step used it up."""
    for call in job.names.calls(r"fluid\.optimizer\.\w+"):
        listed = keyword(call, "parameter_list")
        if not listed and job.optimizers.is_constructor(call):
            with suppress(Unsure):
                listed = job.arguments(call).get("parameter_list")
        values = job.flow.values(listed) if listed and job.modes.at(call) != "static" else []
        if listed and any(_is_iterator(job, value) for value in values):
            job.report(listed, "optimizer.iterator")
    for listing in (
        [] if job.plan.is_alone or not job.is_old else job.source.method_calls("parameters")
    ):
        statement = job.source.statement(listing)
        around = takewhile(lambda node: isinstance(node, _PARTS), job.source.ancestors(listing))
        for node in (node for node in around if _is_iterator(job, node)):
            if _goes_to_another_file(job, node, statement):
                job.report(node, "optimizer.iterator-passed-on")


def _goes_to_another_file(job: Job, iterator: ast.AST, statement: ast.stmt) -> bool:
    target = getattr(statement, "targets", [None])[0]
    is_named = isinstance(target, ast.Name) and getattr(statement, "value", None) is iterator
    for place in job.names.uses(target)[:MOST] if target and is_named else [iterator]:
        call = job.source.parent[place]
        call = job.source.parent[call] if isinstance(call, ast.keyword) else call
        dotted = job.names.dotted(call.func) if isinstance(call, ast.Call) else None
        if dotted and dotted.partition(".")[0] not in LIBRARIES:
            return True
    return False


def _is_iterator(job: Job, node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return isinstance(node, ast.GeneratorExp)
    if (job.names.dotted(node.func) or "").startswith("itertools."):
        return True
    return order.path(node.func) in _ITERATORS or job.flow.callee(node) in _generators(job, None)


@once_per_file
def _generators(job: Job, _: None) -> set[ast.AST]:
    yields = (*job.source.all(ast.Yield), *job.source.all(ast.YieldFrom))
    return set(map(job.source.scope, yields))


def _keep_averages(job: Job) -> None:
    """Each ``apply()`` left its bias correction in the average, which shows from the second on."""
    source = job.source
    for made in job.names.calls(r"fluid\.optimizer\.ExponentialMovingAverage"):
        uses = [c for c in source.method_calls("apply") if made in job.flow.values(receiver(c))]
        places = [(source.scope(node), order.loops(source, node)) for node in (made, *uses)]
        if job.plan.is_alone and places[1:] == places[:1]:
            continue
        if not job.target.has_full_api:
            job.report(made, "optimizer.average-corrected")
            continue
        with job.attempt(made):
            job.edit.rename(made, job.helper("CompoundingAverage"))
            job.claim(made)
            for site in uses or [made]:
                job.report(site, "optimizer.average-applied")
