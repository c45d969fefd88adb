"""Uses of a name that the file's release had and the target lacks."""

import ast
from contextlib import suppress

from ...analysis.names import is_fluid, short
from ...analysis.release import EVERY
from ...analysis.signatures import is_starred
from ...api import index
from ...errors import Unsure
from ...job import Job, rule
from ...mapping.loader import Row
from ...text.source import Function
from ..batch_norm import norm_layers
from ..environment import modules, version
from ..modes import data_parallel
from ..names import calls, lookups, namespaces, row_call
from . import fates, operators
from .fates import Use

# Questions whose answer has no name of its own any more.
_ANSWERS = {
    "is_compiled_with_npu": 'paddle.is_compiled_with_custom_device("npu")',
    "is_compiled_with_mlu": 'paddle.is_compiled_with_custom_device("mlu")',
    "_in_legacy_dygraph": "False",
}


@rule(
    calls.fix,
    lookups.fix,
    namespaces.fix,
    norm_layers.fix,
    data_parallel.fix,
    modules.fix,
    version.fix,
)
def fix(job: Job) -> None:
    if not job.is_2x:
        return
    others = (e for other in (modules, lookups, namespaces) for e in other.fix(job.module).edits)
    taken = set(map(job.edit.start_of, others))
    for use in fates.uses(job):
        node = use.node
        if job.is_claimed(job.source.parent[node]) or job.source.start(node) in taken:
            continue
        with job.attempt(node):
            if operators.is_operator(use.path):
                operators.rewrite(job, use)
            elif fates.is_gone(job, use.path):
                _replace(job, use)
            else:
                _check_loading(job, use)


def _replace(job: Job, use: Use) -> None:
    node, path = use.node, use.path
    of_fluid, call = is_fluid(short(path)), job.source.parent[node]
    is_module = any((index.find(path, r) or index.UNKNOWN).kind == "module" for r in use.sources)
    if job.names.is_alias(node) and (of_fluid or is_module):
        return None if of_fluid else _stand_in(job, use)
    # In any other module of fluid, the code may look up names that its successor lacks.
    is_whole = not is_module or f"{path}.".startswith("paddle.fluid.core.")
    answer = _ANSWERS.get(path.rpartition(".")[2])
    if is_whole and (new := fates.new_name(job, path)):
        if of_fluid or not isinstance(node, ast.Name) or not job.names.bindings(node.id, node):
            _rename(job, use, node, new)
    elif answer and isinstance(call, ast.Call) and call.func is node and not call.args:
        _rename(job, use, call, answer)
        if answer == "False" and job.gains("has_eager_engine"):
            job.report(node, "changed-api.engine")
    elif not of_fluid and (row := fates.row_of_synonym(job, path)) and _by_row(job, node, row):
        job.report(node, "changed-api.as-fluid", name=path, other=row.name)
    elif not of_fluid:  # What is left of fluid is reported, and gets a stand-in, in the last pass.
        report_gone(job, node, path)
        if not fates.is_guarded(job, node):
            _stand_in(job, use)


def _by_row(job: Job, node: ast.expr, row: Row) -> bool:
    call = job.source.parent[node]
    if isinstance(call, ast.Call) and call.func is node and not is_starred(call):
        with suppress(Unsure), job.atomic():
            row_call.rewrite(job, call, row)
            job.claim(node)
    return job.is_claimed(node)


def _rename(job: Job, use: Use, node: ast.expr, new: str) -> None:
    job.edit.replace(node, new)
    job.claim(use.node)
    job.report(node, "changed-api.moved", name=use.path, new=new)


def report_gone(job: Job, node: ast.AST, path: str) -> None:
    last = max(source for source in EVERY if index.has(path, source) and source < job.target)
    alike = index.namesakes(path.rpartition(".")[2], job.target)
    if fates.is_guarded(job, node):
        job.report(node, "changed-api.guarded", name=path, last=last.name)
    elif len(alike) == 1:
        job.report(node, "changed-api.namesake", name=path, last=last.name, new=alike[0])
    else:
        job.report(node, "changed-api.gone", name=path, last=last.name)


def stand_in(job: Job, path: str) -> str:
    return f'{job.helper("Removed")}("{path.removeprefix("paddle.")}")'


def _stand_in(job: Job, use: Use) -> None:
    """Where it is read as the module loads, so that the module's other code still works."""
    source, node = job.source, use.node
    statement = source.statement(node)
    if any(isinstance(outer, Function) for outer in source.ancestors(statement)):
        return
    decorators = getattr(statement, "decorator_list", ())
    decorator = next((one for one in decorators if source.inside(node, one)), None)
    text = job.edit.span(node) if isinstance(node, ast.Name) else stand_in(job, use.path)
    if decorator:
        head = f"{job.helper('when_called')}(lambda: "
        start, end = job.edit.span(decorator)
        before = job.edit.span(node)._replace(start=start, end=source.start(node))
        after = job.edit.span(node)._replace(start=source.end(node), end=end)
        job.edit.replace(decorator, head, before, text, after, ")")
    elif not isinstance(node, ast.Name):
        job.edit.replace(node, text)


def _check_loading(job: Job, use: Use) -> None:
    """``import paddle`` loads fewer of its modules than it did."""
    entry = index.find(use.path, job.target)
    before = (index.find(use.path, source) or index.UNKNOWN for source in use.sources)
    if not entry or entry.is_loaded or not all(one.is_loaded for one in before):
        return
    module = use.path
    while (outer := index.find(module.rpartition(".")[0], job.target)) and not outer.is_loaded:
        module = module.rpartition(".")[0]
    imported = (f"{job.names.imported(alias)}." for alias in job.source.all(ast.alias))
    if not any(name.startswith(f"{module}.") for name in imported):
        job.report(use.node, "changed-api.unloaded", name=module)
