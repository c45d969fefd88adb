"""``set_dict`` on a layer raises for a parameter that it cannot load, as it did in fluid."""

import ast

from ...analysis import order
from ...job import Job, rule


@rule()
def fix(job: Job) -> None:
    if not job.is_1x:
        return
    for method in (*job.flow.attributes["set_dict"], *job.flow.attributes["load_dict"]):
        if isinstance(method.ctx, ast.Load) and _may_be_a_layers(job, method):
            with job.attempt(method):
                job.edit.replace(method, f"{job.helper('strictly')}(", job.edit.span(method), ")")
                job.report(method, "set-dict.strict")


def _may_be_a_layers(job: Job, method: ast.Attribute) -> bool:
    """The helper leaves any other method as it is, so this only spares the reader."""
    outer = job.source.parent[method]
    if isinstance(outer, ast.Call) and outer.func is not method:
        wrapper = (order.path(outer.func) or "").rpartition(".")[2]
        return wrapper.rstrip("_") != "strictly"
    if order.path(method.value) == "self":
        return not _defines(job, job.flow.owner(method), method.attr)
    return not all(
        _defines(job, job.flow.instance_of(value), method.attr)
        or job.names.called(value).startswith("fluid.optimizer.")
        for value in job.flow.values(method.value)
    )


def _defines(job: Job, cls: ast.ClassDef | None, name: str) -> bool:
    members = (member for one in job.flow.lineage(cls) for member in one.body)
    return any(getattr(member, "name", None) == name for member in members)
