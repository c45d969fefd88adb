"""Arguments that fluid took from NumPy or from a tensor, where today's function wants numbers."""

import ast

from ...analysis.kinds import ARRAY, FETCHED, TENSORS
from ...job import Job
from ...mapping.conditions import Site


def convert(site: Site) -> None:
    """Only where the project shows such a value. Each helper leaves any other value alone."""
    job = site.job
    for name, kind in site.row.converts.items():
        value = site.given.get(name)
        if value and _is_needed(job, site.call, value, kind):
            job.edit.replace(value, f"{job.helper(f'as_{kind}')}(", *job.edit.copy(value), ")")


def _is_needed(job: Job, call: ast.Call, value: ast.expr, kind: str) -> bool:
    if kind == "nonzero":
        return True
    if kind == "shape" and job.is_2x and job.module.types.may_be(value):
        return job.target.misreads_short_shapes and job.modes.at(call) != "static"
    depth = int(kind == "sizes")
    found = {base for path, base in job.module.types.of(value) if len(path) == depth}
    is_read = bool(found & TENSORS) and job.modes.at(call) != "static"
    if kind == "shape":
        return is_read and job.target.misreads_short_shapes
    return is_read or bool(found & {ARRAY, FETCHED})
