"""fluid started in static mode and 2.0 starts in dygraph mode, so a static program must say so.

The set-up goes at the top level of each file that starts or runs one, so that it takes effect
whether the file is run or imported.
"""

import ast
from contextlib import suppress

from ...analysis import mode, units
from ...analysis.names import is_fluid
from ...analysis.signatures import keyword
from ...errors import Unsure
from ...imports import below_imports
from ...job import Job, rule
from ...text.source import is_literal, is_none
from ..scalars import operands
from ..scalars.integers import mixes_types
from . import static_ir
from .static_code import signs


@rule()
def fix(job: Job) -> None:
    if job.is_2x:
        return _since_2(job)
    if not (job.names.has_fluid or job.plan.runs_with_old_code) or not job.releases[0].is_1x:
        return
    places = _places(job) if _needs_it(job) else []
    if not places:
        return static_ir.report_without_set_up(job)
    lines = (
        [] if job.names.calls(r"paddle\.(enable|disable)_static") else ["paddle.enable_static()"]
    )
    with suppress(Unsure), job.atomic():
        if lines:
            job.report(places[0], "enable-static.added")
        operators = _operators(job, places[0])
        lines = [*static_ir.set_up(job, places[0], bool(operators)), *operators, *lines]
        for place in places if lines else ():
            _insert(job, place, lines)
        return
    job.report(places[0], "enable-static.by-hand" if lines else "static-ir.by-hand")


def _since_2(job: Job) -> None:
    """A program of 2.x says itself that it is static."""
    static_ir.before_each_switch(job)
    for place in _places(job) if operands.may_matter(job) else ():
        with job.attempt(place):
            _insert(job, place, [operands.set_up(job, place)])


def _operators(job: Job, place: ast.stmt) -> list[str]:
    """A lone script does without, unless it shows operands that differ in rank or in type."""
    if job.flow.calls_named("use_old_operators"):
        return []
    rights = (value for node in job.source.all(ast.BinOp) for value in job.flow.values(node.right))
    if job.plan.is_alone and not (any(_lowers_rank(job, v) for v in rights) or mixes_types(job)):
        return []
    job.report(place, "enable-static.operators")
    return [f"{job.helper('use_old_operators')}()"]


def _lowers_rank(job: Job, node: ast.AST) -> bool:
    api = job.names.called(node)
    if not isinstance(node, ast.Call) or not api.startswith("fluid.layers.reduce_"):
        return api == "fluid.layers.squeeze"
    return not is_none(keyword(node, "dim", 1)) and not is_literal(
        keyword(node, "keep_dim", 2), True
    )


def _needs_it(job: Job) -> bool:
    source, programs = job.source, job.plan.programs
    if programs.starts_static:
        return True
    if not signs(job):
        return False
    is_script = any(map(units.is_main_guard, source.tree.body)) or _runs_on_import(job)
    return is_script or (_executes(job) and not programs.in_dygraph)


def _executes(job: Job) -> bool:
    return any(mode.RUNS_STATIC.fullmatch(api) for _, api in job.names.references)


def _runs_on_import(job: Job) -> bool:
    """Whether the file's own body builds or runs a graph, perhaps through its functions."""
    source = job.source
    pending, seen = list(signs(job)), set()
    while pending:
        unit = units.place(source, pending.pop())[0].partition(".")[0]
        if unit == units.BODY:
            return True
        if unit not in seen:
            seen.add(unit)
            pending += job.names.uses_of(job.names.bindings(unit, source.tree))
    return False


def _places(job: Job) -> list[ast.stmt]:
    """The statements that the set-up goes before.

    It must not load Paddle sooner than the file did, which may first set flags or devices.
    """
    source, names, programs = job.source, job.names, job.plan.programs
    aliases = sorted(source.all(ast.alias), key=source.start)
    loads = [
        a for a in aliases if _is_paddle(names.imported(a)) or names.written(a) in programs.loading
    ]
    eager = [source.statement(a) for a in loads if names.written(a) in programs.eager]
    at_top = [alias for alias in loads if source.scope(alias) is source.tree]

    def beside(alias: ast.alias) -> ast.stmt:
        load = source.statement(alias)
        later = source.block(load)[source.position(load) :]
        return next((s for s in later if s in eager or not _is_import(s)), load)

    if loads and not at_top:
        return [beside(alias) for alias in {source.scope(a): a for a in loads[::-1]}.values()][::-1]
    if at_top and not any(source.parent[source.statement(a)] is source.tree for a in at_top):
        return [beside(at_top[0])]
    guards = [s for s in source.tree.body if units.is_main_guard(s) and isinstance(s, ast.If)]
    if programs.in_dygraph and guards and not _runs_on_import(job):
        return [next((s for s in guards[0].body if not _is_import(s)), guards[0].body[-1])]
    uses = [node for node, _ in names.references if not names.is_alias(node)]
    early = [
        source.statement(source.top(load)) for load in eager if source.scope(load) is source.tree
    ]
    return [min([below_imports(source, uses), *early], key=source.start)]


def _is_paddle(name: str) -> bool:
    return is_fluid(name) or name.partition(".")[0] == "paddle"


def _is_import(node: ast.AST) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _insert(job: Job, place: ast.stmt, lines: list[str]) -> None:
    source = job.source
    index = source.position(place)
    above = source.block(place)[index - 1] if index else None
    if above and _is_import(above) and source.owns_lines(above) and not source.indent(place):
        gap = source.newline
        text = gap + "".join(gap + line for line in lines)
        is_tight = place.lineno == (above.end_lineno or 0) + 1
        job.edit.insert(source.line_end(above), text + gap * is_tight)
    else:
        job.edit.before(place, *([line] for line in lines), first=True)
