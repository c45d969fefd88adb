"""Which IR a static script uses on 3.3: the new one if all that it does works there."""

import ast
import re
import sys
from collections.abc import Iterator

from ...analysis.names import is_fluid
from ...analysis.signatures import keyword
from ...job import Job
from ...mapping.loader import Row
from ...text.source import is_literal
from ..optimizers import constructors, proofs
from . import static_code, static_variables

FLAG = "FLAGS_enable_pir_api"
# The switch gives these names other objects, so one that was imported earlier is the wrong one.
_SWITCHED = re.compile(r"paddle\.static\.(Program|program_guard|default_\w+_program)")
# These build no part of a program, and do not import Paddle.
_BYSTANDERS = {*sys.stdlib_module_names, "numpy", "scipy", "six", "yaml", "tqdm", "cv2", "PIL"}
# What the programs and values of the new IR lack, or do differently.
_OLD_ONLY = (
    *("clone", "name", "block", "blocks", "global_block", "current_block", "list_vars", "desc"),
    *("all_parameters", "persistable", "with_data_parallel", "apply_gradients", "dtype", "op"),
    *("_global_learning_rate", "_learning_rate_map", "trainable", "optimize_attr", "regularizer"),
)


def set_up(job: Job, place: ast.stmt, has_old_operators: bool) -> list[str]:
    """The line that chooses the IR, if one is needed."""
    # Earlier versions of the tool wrote the second.
    is_done = any(job.flow.calls_named(name) for name in ("use_old_ir", "complete_old_ir"))
    if not job.target.has_new_ir or is_done:
        return []
    reason = "ClipGradByValue" if _value_clips(job) else next(_obstacles(job), None)
    reason = reason or ("use_old_operators" if has_old_operators else None)
    if reason is None and FLAG not in job.source.code:
        job.report(place, "static-ir.new")
        return []
    job.report(place, "static-ir.old", name=reason or FLAG)
    for call in _value_clips(job):
        job.report(call, "static-value-clip.old-ir")
    return [f"{job.helper('use_old_ir')}()"]


def before_each_switch(job: Job) -> None:
    """Code of 2.x keeps the IR that it was written for."""
    if not job.gains("has_new_ir") or job.flow.calls_named("extend_old_ir"):
        return
    for call in job.names.calls(r"paddle\.enable_static|fluid\.disable_dygraph"):
        with job.attempt(call):
            lines = ([f"{job.helper(name)}()"] for name in ("use_old_ir", "extend_old_ir"))
            job.edit.before(job.source.statement(call), *lines)
            job.report(call, "static-ir.kept")
    for node, api in job.names.references:
        if isinstance(node, ast.Name) and _SWITCHED.fullmatch(api) and not job.names.is_alias(node):
            job.edit.replace(node, api)


def report_without_set_up(job: Job) -> None:
    """For a file that relies on its importer's."""
    if job.target.has_new_ir and static_code.signs(job):
        is_served = job.plan.programs.in_static
        for call in _value_clips(job):
            job.report(call, f"static-value-clip.{'old-ir' if is_served else 'raises'}")
        for call in [] if is_served else job.names.calls(r"fluid\.Executor")[:1]:
            job.report(call, "static-ir.module")


def _value_clips(job: Job) -> list[ast.Call]:
    return job.names.calls(r".*(ClipByValue|ClipGradByValue)")


def _obstacles(job: Job) -> Iterator[str]:
    """What the script uses that is not known to work on the new IR."""
    source, names = job.source, job.names
    yield from ["import"] * (not job.plan.is_alone)
    rows = (names.row_of(node)[1] for node, _ in names.references)
    yield from (row.name for row in rows if row and row.old_ir and not _is_stepped(job, row))
    yield from (name for name in _OLD_ONLY if _is_used(job, name))
    # There, a sparse embedding has a dense gradient, which Adam treats differently.
    for call in names.calls(r"fluid\.(layers\.)?embedding"):
        if (sparse := keyword(call, "is_sparse", 2)) and not is_literal(sparse, False):
            yield "is_sparse"
    yield from (api for _, api in names.references if api.startswith("fluid.unique_name"))
    yield from ("stop_gradient" for _ in static_variables.cut_paths(job))
    yield from ["minimize"] * (not all(_is_plain_step(job, step) for step in job.optimizers.steps))
    listing = (c for c in job.optimizers.constructors if keyword(c, "parameter_list"))
    yield from ("parameter_list" for _ in listing)
    for alias in source.all(ast.alias):
        if (module := names.imported(alias).partition(".")[0]) not in (
            *_BYSTANDERS,
            "paddle",
            "fluid",
        ):
            yield f"import {module or names.imported(alias)}"
    for node, api in names.references:
        is_ours = api.startswith(("fluid.optimizer.", "fluid.clip.", "fluid.dygraph_grad_clip."))
        if (
            is_fluid(api)
            and not is_ours
            and not names.is_alias(node)
            and names.row_of(node)[1] is None
        ):
            yield api
    # Parameters are shared by name, and may be listed by name.
    for call in source.all(ast.Call):
        named = keyword(call, "name", 0) if names.called(call) == "fluid.ParamAttr" else None
        texts = (k.value for k in call.keywords if (k.arg or "").endswith("attr"))
        if named or any(isinstance(t, ast.Constant) and isinstance(t.value, str) for t in texts):
            yield "ParamAttr(name=)"
    # There, fc cannot flatten an input that has two open dimensions.
    for call in names.calls(r"fluid\.(layers\.)?data"):
        shape = keyword(call, "shape", 1)
        sizes = [
            v for size in getattr(shape, "elts", [None, shape])[1:] for v in job.flow.values(size)
        ]
        if not all(isinstance(size, ast.Constant) and size.value for size in sizes):
            yield "data(shape=)"
    # Every run must feed every input, and fetch tensors, not their names.
    runs = [call for call in source.method_calls("run") if keyword(call, "fetch_list", 2)]
    inputs = [keyword(call, "name", 0) for call in names.calls(r"fluid\.(layers\.)?data")]
    if len(runs) != 1 or len(job.optimizers.steps) > 1 or not _is_plain_run(job, runs[0], inputs):
        yield "Executor.run"


def _is_plain_step(job: Job, step: ast.Call) -> bool:
    """The new IR takes no names of parameters, lists them in another order, and trains the
    program that is current, whichever the loss belongs to."""
    around = (item for outer in job.source.ancestors(step) for item in getattr(outer, "items", ()))
    guards = job.names.calls(r"fluid\.program_guard")
    return (
        len(step.args) + len(step.keywords) == 1
        and isinstance(job.source.parent[step], ast.Expr)
        and {item.context_expr for item in around}.issuperset(guards)
    )


def _is_stepped(job: Job, row: Row) -> bool:
    """Whether a schedule has become a scheduler wherever it is used."""
    calls = job.names.calls(re.escape(row.name))
    return bool(calls) and constructors.fix(job.module).claimed.issuperset(calls)


def _is_used(job: Job, attribute: str) -> bool:
    return any(not job.names.api(node) for node in job.flow.attributes[attribute])


def _is_plain_run(job: Job, run: ast.Call, inputs: list[ast.expr | None]) -> bool:
    feed = keyword(run, "feed", 1)
    wanted = {ast.dump(name) if name else "" for name in inputs}
    for given in job.flow.values(feed) if feed else [ast.Dict([], [])]:
        if not isinstance(given, ast.Dict) or wanted != {k and ast.dump(k) for k in given.keys}:
            return False
    is_pruned = keyword(run, "use_prune", 9) or len(job.flow.attributes["run"]) > len(
        job.source.method_calls("run")
    )
    return not is_pruned and proofs.fetches_tensors(job, run)
