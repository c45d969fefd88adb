"""Modules that 1.x had beside fluid, whose import now fails."""

import ast
import re

from ...analysis.bindings import bound_name
from ...job import Job, rule

_GONE = re.compile(
    r"paddle\.(compat|complex|utils\.(plot|Ploter)|incubate\.hapi|dataset\.(sentiment|mq2007)"
    r"|reader\.(Fake|PipeReader|creator))(\.\w+)*"
)
_COMPAT = re.compile(r"paddle\.compat(\.\w+)*")


@rule()
def fix(job: Job) -> None:
    if job.target.has_fluid or not (
        job.names.has_fluid or job.plan.runs_with_old_code or job.is_2x
    ):
        return
    source, names = job.source, job.names
    # The index of names answers for the others in 2.x, where `paddle.complex` is a function.
    is_gone = (_GONE if job.releases[0].is_1x else _COMPAT).fullmatch
    loads: list[ast.Import | ast.ImportFrom] = [*source.all(ast.Import)]
    for load in loads + source.all(ast.ImportFrom):
        gone = [alias for alias in load.names if is_gone(names.written(alias))]
        if not gone:
            continue
        staying = [alias for alias in load.names if alias not in gone]
        if isinstance(load, ast.Import):
            # `import paddle.compat` binds `paddle`.
            staying += [ast.alias("paddle")] * any(not alias.asname for alias in gone)
            gone, kept = [alias for alias in gone if alias.asname], ast.unparse(ast.Import(staying))
        else:
            kept = ast.unparse(ast.ImportFrom(load.module, staying, 0))
        lines = [kept] * bool(staying)
        lines += (f"{bound_name(a)} = {_successor(job, a, names.written(a))}" for a in gone)
        job.edit.replace(load, source.separator(load).join(lines))
    for node, api in names.references:
        if is_gone(api) and ast.unparse(node) == api:
            with job.attempt(node):
                job.edit.replace(node, _successor(job, node, api))


def _successor(job: Job, node: ast.AST, api: str) -> str:
    name = api.removeprefix("paddle.")
    if f"{name}.".startswith("compat."):
        job.report(node, "removed-alias.renamed", name=api, new=name)
        return job.helper("compat") + name.removeprefix("compat")
    job.report(node, "removed-alias.module", name=api)
    return f'{job.helper("Removed")}("{name}")'
