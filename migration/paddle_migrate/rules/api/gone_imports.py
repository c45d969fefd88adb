"""Imports that would fail on the target. Those of fluid are settled in the last pass."""

import ast
from itertools import takewhile

from ...analysis.bindings import bound_name
from ...analysis.names import is_fluid
from ...api import index
from ...job import Job, rule
from ..environment import modules
from . import fates, gone_names

Load = ast.Import | ast.ImportFrom


@rule(gone_names.fix)
def fix(job: Job) -> None:
    if not job.is_2x:
        return
    source = job.source
    taken = set(map(job.edit.start_of, modules.fix(job.module).edits))
    loads: list[Load] = [*source.all(ast.Import), *source.all(ast.ImportFrom)]
    for load in loads:
        failing = [alias for alias in load.names if _fails(job, load, alias)]
        if not failing or source.start(load) in taken:
            continue
        with job.attempt(load):
            found = {alias: _instead(job, load, alias) for alias in failing}
            staying = [alias for alias in load.names if found.get(alias) is None]
            if len(staying) == len(load.names):
                continue
            module = getattr(load, "module", None)
            kept = ast.ImportFrom(module, staying, 0) if module else ast.Import(staying)
            lines = [*([ast.unparse(kept)] if staying else []), *filter(None, found.values())]
            if lines:
                job.edit.replace(load, source.separator(load).join(dict.fromkeys(lines)))
            else:
                job.edit.remove(load)


def _fails(job: Job, load: Load, alias: ast.alias) -> bool:
    path = job.names.written(alias)
    if not path.startswith("paddle.") or is_fluid(job.names.imported(alias)):
        return False
    module = getattr(load, "module", None) or path
    if any(index.is_module_file(module, source) for source in job.releases):
        is_known = index.find(module, job.target) != index.UNKNOWN
        if is_known and not index.is_module_file(module, job.target):
            return True
    return fates.is_gone(job, path)


def _instead(job: Job, load: Load, alias: ast.alias) -> str | None:
    """The statement that takes its place, which may be none. None if it stays."""
    path, name = job.names.written(alias).removesuffix(".*"), bound_name(alias)
    is_bare = isinstance(load, ast.Import) and not alias.asname
    new = None if is_bare or name == "*" or not fates.having(job, path) else _new_name(job, path)
    if new:
        job.report(alias, "changed-api.moved", name=path, new=new)
        holder, _, last = new.rpartition(".")
        module = (index.find(holder, job.target) or index.UNKNOWN).home
        if not index.is_module_file(module, job.target):
            return f"{name} = {new}"
        return f"from {module} import {last}" + f" as {name}" * (last != name)
    if fates.is_guarded(job, load):
        job.report(alias, "changed-api.guarded-import", name=path)
        return None
    uses = job.names.uses_of(job.names.bindings(name, alias))
    if name == "*":
        job.report(alias, "changed-api.star", name=path)
        return ""
    if is_bare or (uses and all(_is_rewritten(job, use) for use in uses)):
        job.report(alias, "changed-api.dropped-import", name=path)
        return "import paddle" * (is_bare and not _has_paddle(job, load))
    # Each use is reported, if the index knows the name.
    key = "stand-in" if fates.having(job, path) else "no-module"
    job.report(alias, f"changed-api.{key if uses else 'unused-import'}", name=path)
    return f"{name} = {gone_names.stand_in(job, path)}"


def _has_paddle(job: Job, load: Load) -> bool:
    above = job.source.block(load)[: job.source.position(load)]
    aliases = (alias for one in above if isinstance(one, ast.Import) for alias in one.names)
    return any(alias.name == "paddle" and not alias.asname for alias in aliases)


def _new_name(job: Job, path: str) -> str | None:
    """A module's members are followed one by one, where they are used."""
    kinds = {(index.find(path, source) or index.UNKNOWN).kind for source in job.releases}
    return None if "module" in kinds else fates.new_name(job, path)


def _is_rewritten(job: Job, use: ast.Name) -> bool:
    outer = takewhile(lambda node: isinstance(node, ast.Attribute), job.source.ancestors(use))
    return any(map(job.is_claimed, (use, *outer)))
