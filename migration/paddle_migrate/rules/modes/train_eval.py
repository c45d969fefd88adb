"""In fluid, ``train()``, ``eval()`` and ``no_grad`` all set one switch, which every layer read."""

import ast

from ...imports import below_imports
from ...job import Job, rule
from ...text.source import Function
from ...training import sites
from ...training.verdicts import Verdict

_CHANGES = {Verdict.CUTS_THE_GRAPH, Verdict.UNDONE}


@rule()
def fix(job: Job) -> None:
    if not job.is_old:
        return
    switches = sites.switches(job.source, job.flow, job.module.actors)
    blocks = [node for node, api in job.names.references if api == "fluid.dygraph.no_grad"]
    overrides = [f for f in job.source.functions if _overrides_a_switch(job, f)]
    switches = {site: c for site, c in switches.items() if job.modes.at(c) != "static"}
    if not (switches or blocks or overrides):
        return
    training, needing = job.module.training, list[ast.AST]()
    shared = {release.layers_share_one_mode for release in job.releases}
    for site, call in switches.items():
        if Verdict.NO_TRAINING in training.at(site):
            job.report(call, "train-eval.no-training")
        elif training.at(site) & _CHANGES:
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


def _overrides_a_switch(job: Job, function: Function) -> bool:
    """1.8 called it when an outer layer was switched. From 2.0 that sets the mode directly."""
    is_bare = function.name in ("train", "eval") and len(function.args.args) == 1
    return is_bare and job.module.actors.is_in_layer(function)
