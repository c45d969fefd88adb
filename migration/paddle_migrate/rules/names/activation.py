"""The ``act=`` of fluid's layers and operators, which today's do not take."""

import ast
from contextlib import suppress

from ...analysis import layer_uses
from ...errors import Unsure
from ...job import Job
from ...text.patch import Piece

FUNCTIONS = {
    **{
        name: f"paddle.nn.functional.{name}({{}})"
        for name in ("relu", "relu6", "sigmoid", "elu", "gelu", "swish", "softmax", "softsign")
    },
    **{name: f"paddle.{name}({{}})" for name in ("tanh", "exp", "abs", "sqrt", "square", "log")},
    "softplus": "paddle.nn.functional.softplus({})",
    "leaky_relu": "leaky_relu_1x({})",
    "hard_sigmoid": "paddle.nn.functional.hardsigmoid({}, slope=0.2)",
    "brelu": "paddle.nn.functional.hardtanh({}, 0.0, 24.0)",
    "soft_relu": "paddle.nn.functional.softplus(paddle.clip({}, -40.0, 40.0))",
    "logsigmoid": "paddle.nn.functional.log_sigmoid({})",
    **{
        name: f"paddle.nn.functional.{name.replace('_', '')}({{}})"
        for name in ("hard_swish", "tanh_shrink", "softshrink", "selu")
    },
    "hard_shrink": "hard_shrink_1x({})",
    "sequence_softmax": "sequence_softmax({})",
    "thresholded_relu": "paddle.nn.functional.thresholded_relu({})",
    **{
        name: f"paddle.{name}({{}})"
        for name in ("stanh", "sin", "cos", "atan", "erf", "rsqrt", "reciprocal", "floor", "ceil")
    },
}
_CHANGED = ("leaky_relu", "soft_relu", "hard_shrink", "sequence_softmax")
_ON_2X = {"leaky_relu": "paddle.nn.functional.leaky_relu({}, 0.02)"}


def _function(job: Job, act: ast.expr) -> tuple[str, str] | None:
    """The text before and after the input, for an activation that is written out."""
    for value in job.flow.values(act):
        if isinstance(value, ast.Constant) and value.value and value.value not in FUNCTIONS:
            raise Unsure("mapping.activation", name=str(value.value))
    if not isinstance(act, ast.Constant) or not act.value:
        return None
    return around(job, str(act.value))


def around(job: Job, name: str) -> tuple[str, str]:
    functions = FUNCTIONS if job.releases[-1].is_1x else FUNCTIONS | _ON_2X
    head, _, tail = functions[name].partition("{}")
    return head if head.startswith("paddle.") else f"{job.helper(head[:-1])}(", tail


def may_have_changed(job: Job, act: ast.expr) -> bool:
    """Whether it can name an operator that has another gradient today, or that 3.3 lacks."""
    values = job.flow.values(act)
    return any(not isinstance(v, ast.Constant) or v.value in _CHANGED for v in values)


def of_tensor(job: Job, call: ast.Call, result: list[Piece], act: ast.expr) -> list[Piece]:
    if function := _function(job, act):
        return [function[0], *result, function[1]]
    return [f"{job.helper('activate')}(", *result, ", ", job.edit.span(act), ")"]


def of_layer(job: Job, call: ast.Call, layer: list[Piece], act: ast.expr) -> list[Piece]:
    """At each call of the layer, or else in its ``forward``. Both keep its state_dict's keys."""
    if function := _function(job, act):
        with suppress(Unsure):
            for use in layer_uses.direct_calls(job, call)[1]:
                job.edit.replace(use, function[0], job.edit.span(use), function[1])
            return layer
    return [f"{job.helper('with_act')}(", *layer, ", ", job.edit.span(act), ")"]
