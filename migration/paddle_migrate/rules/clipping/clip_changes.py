"""What the clips of 2.x did, and those of a later release do not."""

import ast
import re

from ...analysis import habits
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
        if match[1] == "GlobalNorm":
            _global_norm(job, node, api)
        elif match[1] == "Norm" and job.gains("clips_zero_to_zero"):
            job.report(node, "clip-change.zero")
        elif match[1] == "Value" and job.gains("has_exact_bounds") and _has_float64(job):
            job.report(node, "clip-change.bounds")


def _has_float64(job: Job) -> bool:
    return habits.USES_FLOAT64 in job.module.habits


def _global_norm(job: Job, node: ast.expr, api: str) -> None:
    if job.gains("clip_spreads_nan"):
        job.report(node, "clip-change.nan")
    if api.startswith("paddle.") and spares_gradients(job, node):
        with job.attempt(node):
            job.edit.replace(node, job.helper("SparingGlobalNorm"))
    is_new = "static" not in job.releases[0].clips_in_place
    if is_new and job.modes.at(node) != "dygraph" and habits.FETCHES_GRADIENTS in job.module.habits:
        job.report(node, "clip-change.fetched")


def spares_gradients(job: Job, node: ast.AST) -> bool:
    """Whether a clip by global norm must work on copies. If so, it says that it will."""
    is_new = "dygraph" in set(job.target.clips_in_place) - set(job.releases[0].clips_in_place)
    if not job.is_2x or not is_new or job.modes.at(node) == "static":
        return False
    if job.module.habits.isdisjoint({habits.READS_GRADIENTS, habits.KEEPS_GRADIENTS}):
        return False
    job.report(node, "clip-change.in-place")
    return True
