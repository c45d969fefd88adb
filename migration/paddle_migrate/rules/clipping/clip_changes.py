"""What the clips of 2.x did, and those of a later release do not."""

import ast
import re

from ...analysis import habits
from ...analysis.sequences import has_sparse_table
from ...job import Job, rule

_CLASSES = re.compile(r"(?:fluid\.clip\.GradientClip|paddle\.nn\.(?:clip\.)?ClipGrad)By(\w+)")


@rule()
def fix(job: Job) -> None:
    for node, api in job.names.references if job.is_2x else ():
        if not (match := _CLASSES.fullmatch(api)) or job.names.is_alias(node):
            continue
        outer = job.source.parent[node]
        outer = job.source.parent[outer] if isinstance(outer, ast.Tuple) else outer
        if isinstance(outer, ast.Call) and ast.unparse(outer.func) == "isinstance":
            continue
        with job.attempt(node):
            if api.startswith("paddle.") and (new := subclass(job, node, match[1])):
                job.edit.replace(node, new)
        if match[1] == "GlobalNorm":
            _report_global_norm(job, node)
        elif match[1] == "Norm" and job.gains("clips_zero_to_zero"):
            job.report(node, "clip-change.zero")
        elif match[1] == "Value" and job.gains("has_exact_bounds") and _has_float64(job):
            job.report(node, "clip-change.bounds")


def _has_float64(job: Job) -> bool:
    return habits.USES_FLOAT64 in job.module.habits


def _report_global_norm(job: Job, node: ast.expr) -> None:
    if job.gains("clip_spreads_nan"):
        job.report(node, "clip-change.nan")
    is_new = "static" not in job.releases[0].clips_in_place
    if is_new and job.modes.at(node) != "dygraph" and habits.FETCHES_GRADIENTS in job.module.habits:
        job.report(node, "clip-change.fetched")


def subclass(job: Job, node: ast.AST, by: str) -> str | None:
    """The helper that takes the place of today's class, if that will not do."""
    if by == "Value" and _meets_sparse_gradients(job, node):
        job.report(node, "sparse-gradient.subclass")
        return job.helper("SparseClipByValue")
    if by == "GlobalNorm" and _meets_gradients_again(job, node):
        job.report(node, "clip-change.in-place")
        return job.helper("SparingGlobalNorm")
    return None


def _meets_sparse_gradients(job: Job, node: ast.AST) -> bool:
    """From the tables of other files. The file's own are made dense."""
    is_sparse = habits.SPARSE_TABLES in job.plan.habits and not has_sparse_table(job.names)
    return is_sparse and not job.target.clips_sparse_by_value and job.modes.at(node) != "dygraph"


def _meets_gradients_again(job: Job, node: ast.AST) -> bool:
    is_new = "dygraph" in set(job.target.clips_in_place) - set(job.releases[0].clips_in_place)
    is_shown = job.module.habits & {habits.READS_GRADIENTS, habits.KEEPS_GRADIENTS}
    return job.is_2x and is_new and job.modes.at(node) != "static" and bool(is_shown)
