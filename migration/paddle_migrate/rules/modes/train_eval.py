"""In fluid, ``train()``, ``eval()`` and ``no_grad`` all set one switch, which every layer read."""

import ast

from ...analysis import order
from ...imports import below_imports
from ...job import Job, rule
from ...text.source import Function, is_literal
from ...training import sites
from ...training.verdicts import Verdict

_CHANGES = {Verdict.CUTS_THE_GRAPH, Verdict.UNDONE}


@rule()
def fix(job: Job) -> None:
    if not job.is_1x:
        return
    if job.releases[-1].layers_share_one_mode:
        _report_own_flags(job)
    switches = sites.switches(job.source, job.flow, job.module.actors)
    blocks = [node for node, api in job.names.references if api == "fluid.dygraph.no_grad"]
    overrides = [f for f in job.source.functions if _overrides_a_switch(job, f)]
    switches = {site: c for site, c in switches.items() if job.modes.at(c) != "static"}
    unseen = [call for call in job.flow.calls_named("getattr") if _may_switch(job, call)]
    unseen += filter(_may_name_a_switch, job.flow.calls_named("methodcaller"))
    if not (switches or blocks or overrides or unseen):
        return
    training, needing = job.module.training, list[ast.AST](unseen)
    shared = {release.layers_share_one_mode for release in job.releases}
    for site, call in switches.items():
        if Verdict.NO_TRAINING in training.at(site):
            job.report(call, "train-eval.no-training")
        elif training.at(site) & _CHANGES or (blocks and _ends_no_grad(job, call)):
            needing.append(call)
    if True in shared and training.has_batch_norm:
        needing += blocks
        needing += (c for s, c in switches.items() if s[0] == "eval" and not training.has_one_mode)
    if False in shared:
        needing += overrides
    if not needing or job.flow.calls_named("use_old_modes"):
        return
    first = min(needing, key=job.source.start)
    with job.attempt(first):
        if len(shared) > 1 and training.has_batch_norm:
            job.is_18()
        line = f"{job.helper('use_old_modes')}({'shared=True' * (shared == {True})})"
        job.edit.define(below_imports(job.source, needing), [line])
        job.report(first, "train-eval.kept")


def _may_switch(job: Job, lookup: ast.Call) -> bool:
    """As ``getattr(net, mode)()`` does."""
    call = job.source.parent[lookup]
    is_called = isinstance(call, ast.Call) and call.func is lookup and not call.args
    if not is_called or len(lookup.args) < 2:
        return False
    is_named = any(is_literal(name, "eval") for name in job.flow.values(lookup.args[1]))
    return is_named or job.module.actors.is_model(lookup.args[0])


def _may_name_a_switch(caller: ast.Call) -> bool:
    names = caller.args if len(caller.args) == 1 else []
    return any(is_literal(name, "eval") or not isinstance(name, ast.Constant) for name in names)


def _ends_no_grad(job: Job, call: ast.Call) -> bool:
    """``train()`` switched gradients back on, for the models that the block runs after it."""
    source = job.source
    for outer in source.ancestors(call) if getattr(call.func, "attr", "") == "train" else ():
        heads = [item.context_expr for item in getattr(outer, "items", ())]
        heads += getattr(outer, "decorator_list", ())
        if any(job.names.api(getattr(h, "func", h)) == "fluid.dygraph.no_grad" for h in heads):
            calls = source.within(outer, ast.Call, source.scope(call))
            later = (other for other in calls if source.start(other) > source.start(call))
            return any(map(job.module.actors.calls_an_object, later))
    return False


def _report_own_flags(job: Job) -> None:
    """Up to 1.7 a layer had no ``training``, so the name was free."""
    for target in job.flow.attributes["training"]:
        is_own = isinstance(target.ctx, ast.Store) and order.path(target.value) == "self"
        if is_own and job.module.actors.is_in_layer(target):
            return job.report(target, "train-eval.own-flag")


def _overrides_a_switch(job: Job, function: Function) -> bool:
    """1.8 called it when an outer layer was switched. From 2.0 that sets the mode directly."""
    is_bare = function.name in ("train", "eval") and len(function.args.args) == 1
    return is_bare and job.module.actors.is_in_layer(function)
