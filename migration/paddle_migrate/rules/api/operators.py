"""Direct calls of operators, through ``paddle._C_ops``. C++ defines them, with no signature."""

import ast
import re

from ...api import index
from ...job import Job
from .fates import Use

_LEGACY = "paddle._legacy_C_ops"


def is_operator(path: str) -> bool:
    return bool(re.fullmatch(r"paddle\._(legacy_)?C_ops\.\w+", path))


def rewrite(job: Job, use: Use) -> None:
    """Those that take their attributes as pairs of name and value later got a module apart."""
    home, _, name = use.path.rpartition(".")
    new, is_certain = use.path, True
    if home != _LEGACY:
        were_legacy = {not index.has(_LEGACY, source) for source in use.sources}
        is_certain = len(were_legacy) == 1
        if name.startswith("final_state_"):
            new = f"{home}.{name.removeprefix('final_state_')}"
        elif were_legacy == {True}:
            new = f"{_LEGACY}.{name}"
    if not index.has(new, job.target):
        job.report(use.node, "changed-api.no-operator", name=use.path)
    elif not is_certain:
        job.report(use.node, "changed-api.unclear", name=use.path, releases=job.module.listed)
    else:
        if new != use.path:
            job.edit.replace(use.node, new)
            job.claim(use.node)
        if new != use.path or isinstance(job.source.parent[use.node], ast.Call):
            job.report(use.node, "changed-api.operator", name=new)
