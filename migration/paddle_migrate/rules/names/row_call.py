"""One call of a name that has a row in the tables."""

import ast
import re

from ... import helpers
from ...analysis.flow import MOST
from ...analysis.signatures import is_text, keyword
from ...errors import Unsure
from ...job import Job
from ...mapping import templates
from ...mapping.conditions import Site, names_in
from ...mapping.loader import Form, Row
from ...text.source import is_none
from ..sequences import lod_flow
from . import activation, numbers

_SCOPED = re.compile(
    r"fluid\.dygraph\.(Conv\w+|Pool2D|Embedding|GRUUnit|PRelu|Bilinear\w+|(Layer|Group)Norm)"
)
# Attributes of fluid's layers that today's lack. Code that reads them gets the rows' ``base``.
_PRIVATE = ("_num_filters", "_filter_size", "_pool_size", "_pool_type", "_dropout_prob")
# These are as common in users' own classes, so only their use on another object counts.
_COMMON = ("_act", "_num_channels", "_padding_idx", "_pool_stride", "_pool_padding")
_TRAINED_IN_PAIRS = re.compile(r".*\.(batch_norm|instance_norm|InstanceNorm|nce|hsigmoid)")
_WRONG_IF_FROZEN = re.compile(r".*\.((layer|group)_norm|(Layer|Group)Norm)")
_PRELU_MODES = ("all", "channel", "element")


def rewrite(job: Job, call: ast.Call, row: Row) -> None:
    if row.takes and _has_name_scope(job, call):
        raise Unsure("mapping.name-scope", api=row.name)
    site = Site(job, call, row)
    form, act = _form(site), site.given.get("act")
    review(site, call)
    if row.makes_parameters and (job.modes.at(call) == "dygraph" or job.modes.is_in_layer(call)):
        job.report(call, "mapping.fresh-parameters", api=row.name)
    weight, bias = _freezing(site, "param_attr"), _freezing(site, "bias_attr")
    if weight != bias and _TRAINED_IN_PAIRS.fullmatch(row.name):
        job.report(call, "mapping.half-frozen", api=row.name)
    if (weight or bias) and _WRONG_IF_FROZEN.fullmatch(row.name):
        job.report(call, "mapping.frozen-norm", api=row.name)
    numbers.convert(site)
    if form.is_name:
        job.edit.rename(call, lod_flow.of_callee(site, defined(job, form.new)))
        if act and form.new.startswith("paddle.") and activation.may_have_changed(job, act):
            _take_out(site, act)
    else:
        pieces = templates.fill(site, lod_flow.of_template(site, form))
        if act and not is_none(act) and "act" not in names_in(form.template):
            wrap = activation.of_layer if row.cls else activation.of_tensor
            pieces = wrap(job, call, pieces, act)
        job.edit.replace(call, *pieces)
    lod_flow.finish(site)
    if form.note:
        job.report(call, form.message, api=row.name)


def review(site: Site, node: ast.AST) -> None:
    """Report what the row cannot keep, and where the release that the code ran on decides."""
    job, name = site.job, site.row.name
    for found in site.reviews():
        job.report(node, found.message, api=name)
    if len(site.choices) > 1:
        job.report(node, "mapping.which-release", api=name, releases=job.module.listed)


def _form(site: Site) -> Form:
    """A layer's base takes the old arguments, so it serves where today's layer will not do."""
    job, row = site.job, site.row
    if row.base is None:
        return site.form()
    try:
        form = site.form()
    except Unsure:
        if any(form.note for form in row.forms):
            raise
        return Form(row.base)
    is_looked_into = job.module.remembered(_looks_into_layers, lambda: _looks_into_layers(job))
    needs_base = is_looked_into or _names_its_input(job, site.call)
    return Form(row.base, note=form.note) if needs_base else form


def _looks_into_layers(job: Job) -> bool:
    """Whether the file may read a layer's old attributes, or the name of its class."""
    named = (ast.unparse(use.value) for use in job.flow.attributes["__name__"])
    return (
        any(job.flow.attributes[name] for name in _PRIVATE)
        or any(job.flow.of_others(name) for name in _COMMON)
        or any(re.fullmatch(r"type\((?!self\)).+\)|(?!self\.__).+\.__class__", of) for of in named)
    )


def _names_its_input(job: Job, layer: ast.Call) -> bool:
    """Most of today's layers call it ``x``."""
    is_renamed = job.names.called(layer) != "fluid.dygraph.Linear"
    return is_renamed and any(keyword(call, "input") for call in job.flow.calls_of(layer))


def _freezing(site: Site, attr: str) -> set[str]:
    """What an attr may say for ``trainable``, other than True."""
    values = site.job.flow.values(site.given[attr]) if attr in site.given else []
    said = (keyword(value, "trainable", 4) for value in values if isinstance(value, ast.Call))
    return {ast.unparse(flag) for flag in said if flag} - {"True"}


def _take_out(site: Site, act: ast.expr) -> None:
    """Apply the activation to the result of a function that would take it by name."""
    job, call = site.job, site.call
    job.edit.replace(call, *activation.of_tensor(job, call, [job.edit.span(call)], act))
    job.edit.drop(call, act)
    later = call.args[call.args.index(act) + 1 :] if act in call.args else []
    for name, value in site.given.items():
        if value in later:
            job.edit.name_argument(call, value, name)


def defined(job: Job, new: str) -> str:
    """A dotted name, with the helper that it starts with put into the file."""
    head, dot, rest = new.partition(".")
    return job.helper(head) + dot + rest if head in helpers.homes() else new


def _has_name_scope(job: Job, call: ast.Call) -> bool:
    """Up to 1.6 a layer took a name first, and found its input's size when it was called."""
    if not _SCOPED.fullmatch(job.names.called(call)):
        return False
    first = call.args[0] if call.args else None
    if isinstance(first, ast.Constant) and first.value in _PRELU_MODES:
        return False
    named = first and any(isinstance(v, ast.expr) and is_text(v) for v in job.flow.values(first))
    named = named or (first and _is_given_to_base(job, first))
    is_early = job.releases[-1].layers_take_a_name
    return is_early or bool(named) or any(given.arg == "name_scope" for given in call.keywords)


def _is_given_to_base(job: Job, value: ast.expr) -> bool:
    """Whether the layer around the call passes the same variable on as its own name."""
    uses = job.names.uses(value)[:MOST] if isinstance(value, ast.Name) else []
    calls = (job.source.parent[use] for use in uses)
    owner = job.flow.owner(value)
    is_direct = owner and [job.names.api(b) for b in owner.bases] == ["fluid.dygraph.Layer"]
    return bool(is_direct) and any(
        isinstance(call, ast.Call) and getattr(call.func, "attr", "") == "__init__"
        for call in calls
    )
