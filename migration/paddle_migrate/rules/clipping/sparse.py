"""Sparse gradients break clipping by value from 2.6, and by norm in 2.0's dygraph mode."""

from ...analysis import habits
from ...analysis.signatures import keyword
from ...job import Job, rule
from ...text.source import is_literal

_EMBEDDINGS = {"fluid.embedding": 2, "fluid.layers.embedding": 2, "fluid.dygraph.Embedding": 1}
_SINCE_2 = {
    "paddle.nn.Embedding": ("sparse", 3),
    "paddle.nn.functional.embedding": ("sparse", 3),
    "paddle.static.nn.embedding": ("is_sparse", 2),
}


@rule()
def fix(job: Job) -> None:
    by = "Norm" if job.target.clips_sparse_by_value else "Value"
    calls = job.names.calls("|".join(_EMBEDDINGS))
    given = [keyword(call, "is_sparse", _EMBEDDINGS[job.names.called(call)]) for call in calls]
    later = job.names.calls("|".join(_SINCE_2)) if job.is_2x else []
    given += (keyword(call, *_SINCE_2[job.names.called(call)]) for call in later)
    flags = [flag for flag in given if flag and not is_literal(flag, False)]
    if job.is_2x and job.target.sparse_adam_strays:
        for flag in flags if habits.UPDATES_EVERY_ROW in job.module.habits else ():
            job.report(flag, "sparse-gradient.adam")
    if job.is_2x and not any(release.clips_sparse_by_value for release in job.releases):
        return
    flags = [flag for flag in flags if by == "Value" or job.modes.at(flag) != "static"]
    if job.names.calls(rf"(fluid\..*Clip|paddle\..*ClipGrad)By{by}"):
        for flag in flags:
            with job.attempt(flag):
                job.edit.replace(flag, "False")
                job.report(flag, "sparse-gradient.dense", name=f"ClipGradBy{by}")
    elif flags and _may_be_clipped_elsewhere(job):
        job.report(flags[0], "sparse-gradient.elsewhere", name=f"ClipGradBy{by}")


def _may_be_clipped_elsewhere(job: Job) -> bool:
    if job.is_2x:
        return habits.CLIPS_BY_VALUE in job.module.habits
    return not job.optimizers.constructors
