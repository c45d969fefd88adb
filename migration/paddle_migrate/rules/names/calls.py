"""Every use of a name that has a row in the tables."""

import ast

from ...analysis import habits
from ...analysis.signatures import is_starred
from ...job import Job, rule
from ...mapping.loader import Row
from ..clipping import minimize_clip, param_attr_clip, set_clip
from ..gradients import accumulation
from ..modes import data_parallel, guard
from ..optimizers import constructors, optimizer_classes
from ..scalars import integers, sharing
from . import lookups, mentions, methods, row_call


@rule(
    set_clip.fix,
    minimize_clip.fix,
    param_attr_clip.fix,
    constructors.fix,
    optimizer_classes.fix,
    accumulation.fix,
    guard.fix,
    data_parallel.fix,
    lookups.fix,
    methods.fix,
    integers.fix,
    sharing.fix,
)
def fix(job: Job) -> None:
    done = []
    for whole, _ in job.names.references:
        node, row = job.names.row_of(whole)
        if row is None or job.is_discarded(node):
            continue
        parent = job.source.parent[node]
        if job.is_claimed(parent) or job.names.is_alias(node):
            continue
        with job.attempt(node):
            if isinstance(parent, ast.Call) and parent.func is node and _can_bind(job, parent, row):
                row_call.rewrite(job, parent, row)
            else:
                mentions.rewrite(job, node, row)
            done.append(node)
    if done:
        job.report(done[0], "mapping.rewritten", count=str(len(done)))


def _can_bind(job: Job, call: ast.Call, row: Row) -> bool:
    """A call with ``*`` or ``**`` is like a mention: its callee must take the old arguments."""
    if not is_starred(call) or row.takes is None:
        return True
    return row.name == "fluid.ParamAttr" and habits.NAMES_AN_ATTRS_CLIP in job.module.habits
