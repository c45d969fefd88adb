"""``ParamAttr(gradient_clip=)`` of 1.7 and earlier, which acted in static graphs only."""

import ast
import json
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from ...analysis import habits, order
from ...analysis.flow import Origin, Via
from ...analysis.network import Effect, creates_parameters
from ...analysis.signatures import is_starred, keyword
from ...errors import Unsure
from ...job import Job, rule
from ...text.source import is_literal, is_none, receiver
from . import kinds, minimize_clip, partial_clip, placement

# The layers whose parameter names we can work out: the positions of (name, weight, bias).
_LAYERS: dict[str, tuple[int | None, int, int | None]] = {
    "fluid.layers.fc": (6, 3, 4),
    "fluid.layers.conv2d": (11, 7, 8),
    "fluid.layers.embedding": (None, 5, None),
    "fluid.embedding": (None, 5, None),
    "fluid.layers.create_parameter": (2, 3, None),
}


class _Parameter(NamedTuple):
    name: str
    clip: ast.AST | None


def _unknown() -> Unsure:
    return Unsure("partial-clip.unknown")


@rule(minimize_clip.fix)
def fix(job: Job) -> None:
    live = {}
    for clip, call in habits.attr_clips(job.names).items():
        with job.attempt(clip):
            if message := _why_dead(job, clip, call):
                _drop(job, call, clip)
                job.report(clip, message)
            else:
                live[clip] = call
    if live:
        with suppress(Unsure), job.atomic():
            message = _keep_effect(job)
            for clip, call in live.items():
                _drop(job, call, clip)
                job.report(clip, message)
            return
        with job.attempt(*live):
            _leave_on_parameters(job, live)
    elif habits.CLIPS_IN_ATTRS in job.plan.habits and habits.SETS_A_CLIP not in job.module.habits:
        for call in _static_optimizers(job):
            with job.attempt(call):
                _let_it_look(job, call)


def _static_optimizers(job: Job) -> list[ast.Call]:
    return [call for call in job.optimizers.constructors if job.modes.at(call) != "dygraph"]


def _let_it_look(job: Job, optimizer: ast.Call) -> None:
    clip = f"{job.helper('ClipsOfParameters')}()"
    placement.give(job, [(Origin(optimizer, ()), optimizer)], [clip])
    job.report(optimizer, "partial-clip.looks")


def _leave_on_parameters(job: Job, live: dict[ast.expr, ast.Call]) -> None:
    """The optimizers of this file and of the project's others then find them at run time."""
    optimizers = _static_optimizers(job)
    if habits.SETS_A_CLIP in job.module.habits or (job.plan.is_alone and not optimizers):
        raise _unknown()
    for clip, call in live.items():
        name = job.helper("ClippedAttr")
        job.edit.replace(call, f"{name}(", job.edit.span(call), ", ", *job.edit.copy(clip), ")")
        _drop(job, call, clip)
        job.report(clip, "partial-clip.at-run-time")
    for optimizer in optimizers:
        _let_it_look(job, optimizer)


def _why_dead(job: Job, clip: ast.expr, call: ast.Call) -> str | None:
    if all(is_literal(value, None) for value in job.flow.values(clip)):
        bindings = job.flow.reaching(clip) if isinstance(clip, ast.Name) else []
        from_callers = any(isinstance(binding, ast.arg) for binding in bindings)
        return "dead-clip.none-here" if from_callers else "dead-clip.none"
    return "dead-clip.dygraph-attr" if job.modes.at(call) == "dygraph" else None


def _drop(job: Job, call: ast.Call, clip: ast.expr) -> None:
    job.arguments(call)
    job.edit.drop(call, clip)


def _keep_effect(job: Job) -> str:
    """Give the one optimizer what the release made of the parameters' clips."""
    if len(job.optimizers.steps) != 1 or job.names.calls(r"fluid\.clip\.(set_|append_).*"):
        raise _unknown()
    step = job.optimizers.steps[0]
    parameters = _parameters(job, step)
    reach = job.optimizers.reach(receiver(step))
    clip = max(parameters, key=lambda parameter: parameter.name).clip
    if clip is None:
        return "partial-clip.off"
    clips = [parameter.clip for parameter in parameters if parameter.clip]
    is_global = any(kinds.method(job, other) == "GlobalNorm" for other in clips)
    alike = all(ast.dump(other) == ast.dump(clip) for other in clips)
    if reach.unknown or reach.wrapped or (is_global and not alike):
        raise _unknown()
    if not all(placement.is_same_at(job, clip, clip, origin.node) for origin in reach.built):
        raise _unknown()
    value = job.edit.copy(clip)
    if is_global and len(clips) < len(parameters):
        listed = json.dumps([parameter.name for parameter in parameters if parameter.clip])
        value = partial_clip.wrap(job, value, [listed])
    placement.give(job, [(origin, origin.node) for origin in reach.built], value)
    return "partial-clip.whole" if alike and len(clips) == len(parameters) else "partial-clip.last"


def _parameters(job: Job, step: ast.Call) -> list[_Parameter]:
    """The trained parameters, if the network is a straight run of layers that we know."""
    source = job.source
    layers = [c for c in job.names.calls(r"fluid\..*") if creates_parameters(job.names.called(c))]
    loss = keyword(step, "loss", 0)
    limits = ("parameter_list", "no_grad_set", "trainable", "stop_gradient", "name_scope")
    if not layers or not loss or len(step.args) > 1 or any(w in source.code for w in limits):
        raise _unknown()
    scope = source.scope(layers[0])
    results = [loss] if source.scope(step) is scope else job.flow.returns(scope)
    feeding = [p for r in results for p in job.network.feeding(r, getattr(scope, "body", []))]
    calls = job.network.calls(feeding)
    others = [c for c in calls if not job.names.called(c).startswith("fluid.")]
    if len(job.flow.callers(scope)) > 1 or job.network.effect(others) is not Effect.NONE:
        raise _unknown()
    if not all(source.scope(value) is scope for value in job.flow.values(loss)):
        raise _unknown()
    found: list[_Parameter] = []
    counts: Counter[str] = Counter()
    for layer in sorted(layers, key=source.end):
        api = job.names.called(layer)
        around = [n for n in source.ancestors(layer) if source.scope(n) is scope and n is not scope]
        repeated = any(isinstance(n, ast.ListComp | ast.IfExp | ast.GeneratorExp) for n in around)
        nested = order.diverge(source, layer, results[0])[0][:-1]
        if api not in _LAYERS or layer not in calls or is_starred(layer) or repeated:
            raise _unknown()
        if not all(isinstance(statement, ast.With) for statement in nested):
            raise _unknown()
        found += _of_layer(job, layer, _LAYERS[api], counts)
    if len({parameter.name for parameter in found}) < len(found):
        raise _unknown()
    return found


def _of_layer(
    job: Job, layer: ast.Call, places: tuple[int | None, int, int | None], counts: Counter[str]
) -> list[_Parameter]:
    kind = job.names.called(layer).rpartition(".")[2]
    inputs = keyword(layer, "input", 0)
    if kind == "fc" and inputs and any(isinstance(v, ast.List) for v in job.flow.values(inputs)):
        raise _unknown()
    prefix = _text(job, keyword(layer, "name", places[0]), ())
    default = prefix or f"{kind}_{counts[kind]}"
    counts[kind] += not prefix
    if kind == "create_parameter":
        return _of_attr(job, keyword(layer, "attr", places[1]), prefix or f"{default}.w_0")
    found = _of_attr(job, keyword(layer, "param_attr", places[1]), f"{default}.w_0")
    if places[2] is not None:
        found += _of_attr(job, keyword(layer, "bias_attr", places[2]), f"{default}.b_0")
    return found


def _only(job: Job, node: ast.AST, via: Via) -> tuple[ast.AST, Via]:
    origins = job.flow.origins(node, via)
    if len(origins) != 1:
        raise _unknown()
    return origins[0]


def _text(job: Job, node: ast.expr | None, via: Via) -> str | None:
    value, via = _only(job, node, via) if node else (None, via)
    if isinstance(value, ast.BinOp) and isinstance(value.op, ast.Add):
        return f"{_text(job, value.left, via)}{_text(job, value.right, via)}"
    if isinstance(value, ast.Constant) and isinstance(value.value, str):
        return value.value
    if is_none(value):
        return None
    raise _unknown()


def _of_attr(job: Job, node: ast.expr | None, default: str) -> list[_Parameter]:
    attr, via = _only(job, node, ()) if node else (None, ())
    if is_literal(attr, False):
        return []
    if is_none(attr) or job.names.called(attr).startswith("fluid.initializer."):
        return [_Parameter(default, None)]
    if not isinstance(attr, ast.Call) or job.names.called(attr) != "fluid.ParamAttr":
        return [_Parameter(_text(job, node, ()) or default, None)]
    arguments = job.arguments(attr)
    given = arguments.get("gradient_clip")
    clip = _only(job, given, via)[0] if given else None
    if not is_none(clip) and not kinds.method(job, clip):
        raise _unknown()
    name = _text(job, arguments.get("name"), via) or default
    return [_Parameter(name, None if is_none(clip) else clip)]
