"""``program.random_seed``, which seeded dygraph mode too, but only within its guard."""

import ast
import re

from ...analysis.flow import MOST
from ...analysis.mode import ENTERS_DYGRAPH
from ...job import Job, rule


@rule()
def fix(job: Job) -> None:
    if job.flow.calls_named("seed_initializers"):
        return
    stores = [use for use in job.flow.attributes["random_seed"] if isinstance(use.ctx, ast.Store)]
    seeds = [store for store in stores if job.is_old and _programs(job, store)]
    for seed in seeds[: job.is_1x]:
        job.report(seed, "seed.other-numbers")
    for store in (store for store in stores if job.is_old and _is_passed_in(job, store)):
        if _may_be_dygraph(job, store):
            _seed_initializers(job, store)
    for seed in seeds:
        # Dygraph mode read only the main program's.
        if "default_main_program" in _programs(job, seed) and _may_be_dygraph(job, seed):
            _in_dygraph(job, seed)


def _programs(job: Job, seed: ast.Attribute) -> set[str]:
    made = map(job.names.called, job.flow.values(seed.value))
    found = (re.fullmatch(r"(?:fluid|paddle\.static)\.(Program|default_\w+)", api) for api in made)
    return {match[1] for match in found if match}


def _may_be_dygraph(job: Job, seed: ast.AST) -> bool:
    mode = job.modes.at(seed)
    is_open = job.modes.has_dygraph or not job.plan.is_alone or job.is_2x
    return mode == "dygraph" or (mode is None and is_open)


def _in_dygraph(job: Job, seed: ast.Attribute) -> None:
    if job.is_2x and not job.names.calls(r"fluid\.dygraph\.guard"):
        return _seed_initializers(job, seed)
    statement, places = job.source.statement(seed), _places(job, seed)
    is_alone = getattr(statement, "targets", ()) == [seed]
    if places == {"outside"} and is_alone and job.modes.at(seed) == "dygraph":
        job.discard(statement)
        job.edit.remove(statement)
        return job.report(seed, "seed.outside")
    if places != {"inside"}:
        job.report(seed, "seed.maybe-outside")
    _seed_initializers(job, seed)


def _is_passed_in(job: Job, store: ast.Attribute) -> bool:
    """Whether the object, which may be a program, comes from a caller that is out of sight."""
    values = job.flow.values(store.value)
    return all(isinstance(value, ast.arg) and value.arg != "self" for value in values)


def _seed_initializers(job: Job, seed: ast.Attribute) -> None:
    if not job.target.initializers_read_program_seed:
        with job.attempt(seed):
            job.edit.after(job.source.statement(seed), [f"{job.helper('seed_initializers')}()"])
            job.report(seed, "seed.initializers")


def _places(job: Job, node: ast.AST, depth: int = 0) -> set[str]:
    """Whether it runs inside a guard, outside, or where the file does not tell."""
    source, scope = job.source, job.source.scope(node)
    entries = job.names.calls(ENTERS_DYGRAPH.pattern)
    guards = {item.context_expr for n in source.ancestors(node) for item in getattr(n, "items", ())}
    if guards.intersection(entries):
        return {"inside"}
    lasting = [call for call in entries if not isinstance(source.parent[call], ast.withitem)]
    if any(source.scope(c) is scope and source.start(c) < source.start(node) for c in lasting):
        return {"inside"}
    if scope is source.tree or any(source.scope(call) is scope for call in entries):
        is_plain = entries and all(source.scope(call) is scope for call in lasting)
        return {"outside" if is_plain else "unknown"}
    if any(source.scope(made) is scope for made in job.module.actors.fresh_models):
        return {"inside"}  # A layer could not be made outside, and this function enters no guard.
    callers = job.flow.callers(scope) if depth < 3 else []
    if not 0 < len(callers) <= MOST:
        return {"unknown"}
    return {place for call in callers for place in _places(job, call, depth + 1)}
