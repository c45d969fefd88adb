"""Optimizers of ``paddle.optimizer`` whose update changed after 2.0."""

import ast

from ...analysis import habits
from ...job import Job, rule


@rule()
def fix(job: Job) -> None:
    for node, api in job.names.references if job.is_2x else ():
        if not api.startswith("paddle.optimizer") or job.names.is_alias(node):
            continue
        match api.rpartition(".")[2]:
            case "Adadelta" if job.gains("adadelta_uses_rate"):
                with job.attempt(node):
                    job.edit.replace(node, job.helper("FixedRateAdadelta"))
                    job.report(node, "optimizer-formula.adadelta")
            case "Lamb":
                _lamb(job, node)
            case "AdamW" if job.gains("adamw_scales_decay"):
                if habits.SCALES_RATES in job.module.habits:
                    job.report(node, "optimizer-formula.adamw")
            case "optimizer" | "__dict__" if job.gains("adadelta_uses_rate"):
                job.report(node, "optimizer-formula.by-name")


def _lamb(job: Job, node: ast.expr) -> None:
    if job.gains("lamb_corrects_bias"):
        job.report(node, "optimizer-formula.lamb")
    call = job.source.parent[node]
    if not job.gains("lamb_spares_undecayed"):
        return
    if isinstance(call, ast.Call) and call.func is node:
        with job.attempt(node):
            job.edit.append(call, "always_adapt", "True")
            job.report(node, "optimizer-formula.adapted")
    else:
        job.report(node, "optimizer-formula.unadapted")
