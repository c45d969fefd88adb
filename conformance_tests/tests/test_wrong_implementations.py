"""The suite's own test: a named clause must catch each fault planted in the reference."""

import pytest
import torch

from paddle_conform.checking.selection import selected
from paddle_conform.judge import Status, judge_all
from paddle_conform.targets.reference import ReferenceTarget
from paddle_ref import nn, optimizer
from paddle_ref._batch_norm import conversion, local
from paddle_ref._batch_norm.layers import BatchNormBase
from paddle_ref._clipping import formulas, gradients, thresholds
from paddle_ref.fluid import dygraph_grad_clip


def global_norm_by(measure=lambda grads: grads.norm(), factor=None):
    def clip(grads, limit):
        norm = measure(grads)
        grads.scale_(factor(norm, limit) if factor else limit / norm.clamp(min=limit))

    return formulas, "clip_by_global_norm_", lambda right: clip


def summed(grads, measure):
    return sum(measure(grad.double()) for grad in grads._grads)


def unbiased(right):
    def track(self, m):
        right(self, local.Moments(m.count, m.mean, m.variance * m.count / (m.count - 1)))

    return track


def decay_first(right):
    def descend(self):
        for group in self.param_groups:
            for parameter in group["params"]:
                parameter.grad += group["weight_decay"] * parameter.detach()
            group["weight_decay"] = 0
        right(self)

    return descend


def copied(right):
    def recast(layer, cls):
        new = right(layer, cls)
        new.weight = torch.nn.Parameter(layer.weight.detach().clone(), layer.weight.requires_grad)
        return new

    return recast


def epsilon_outside_the_root(right):
    def normalize(x, weight, bias, epsilon):
        y, moments = right(x, weight, bias, 0.0)
        return y * moments.variance.sqrt() / (moments.variance.sqrt() + epsilon), moments

    return normalize


def moments_held_constant(right):
    def normalize(x, weight, bias, epsilon):
        _, moments = right(x, weight, bias, epsilon)
        return local.normalize_with(
            x, weight, bias, moments.mean, moments.variance, epsilon
        ), moments

    return normalize


# By name: the clause that must fail, where the fault goes, and how it is made from the right code.
FAULTS = {
    "swapped bounds": (
        "value.clamp",
        formulas,
        "clip_by_value_",
        lambda right: lambda g, low, high: right(g, high, low),
    ),
    "the minimum ignored": (
        "value.clamp",
        formulas,
        "clip_by_value_",
        lambda right: lambda g, low, high: right(g, -abs(high), high),
    ),
    "legacy bounds in the new order": (
        "value.clamp",
        dygraph_grad_clip.GradClipByValue,
        "__init__",
        lambda right: lambda self, a, b=None: right(self, b, a),
    ),
    "an added 1e-6": ("norm.no-epsilon", *global_norm_by(lambda grads: grads.norm() + 1e-6)),
    "a norm per tensor": (
        "global-norm.joint-scale",
        formulas,
        "clip_by_global_norm_",
        lambda right: formulas.clip_by_norm_,
    ),
    "one norm for all tensors": (
        "norm.per-tensor",
        formulas,
        "clip_by_norm_",
        lambda right: formulas.clip_by_global_norm_,
    ),
    "a sum of norms": (
        "global-norm.joint-scale",
        *global_norm_by(lambda grads: summed(grads, torch.norm)),
    ),
    "a root mean square": (
        "global-norm.joint-scale",
        *global_norm_by(lambda grads: grads.norm() / summed(grads, torch.numel) ** 0.5),
    ),
    "small gradients scaled up": (
        "global-norm.joint-scale",
        *global_norm_by(factor=lambda norm, limit: limit / norm),
    ),
    "a norm in float32": (
        "tensor.extreme-magnitudes",
        *global_norm_by(lambda grads: grads.norm().square().float().sqrt()),
    ),
    "exempt gradients counted": (
        "exempt.by-flag",
        nn.ClipGradByGlobalNorm,
        "__call__",
        lambda right: (
            lambda self, pairs: [
                (p, new if p.need_clip else old)
                for (p, old), (_, new) in zip(
                    pairs, right(self, [(None, g) for _, g in pairs]), strict=False
                )
            ]
        ),
    ),
    "None pairs kept": ("call.none-gradient", nn.ClipGradByNorm, "_keeps_none", lambda right: True),
    "the input changed": (
        "call.input-untouched",
        torch.Tensor,
        "clone",
        lambda right: lambda self: self,
    ),
    "repeated rows not merged": (
        "tensor.sparse",
        gradients,
        "_values",
        lambda right: lambda grad: grad._values(),
    ),
    "a negative limit accepted": (
        "threshold.nonsense",
        thresholds,
        "norm_limit",
        lambda right: lambda name, value, zero_allowed: value,
    ),
    "decay before clipping": (
        "optimizer.clip-before-decay",
        optimizer.SGD,
        "_descend",
        decay_first,
    ),
    "unbiased variance": ("batch-norm.running-statistics", BatchNormBase, "_track", unbiased),
    "reversed momentum": (
        "batch-norm.running-statistics",
        local,
        "blend_",
        lambda right: lambda old, new, keep, usable: right(old, new, 1 - keep, usable),
    ),
    "epsilon outside the root": (
        "batch-norm.epsilon",
        local,
        "normalize_batch",
        epsilon_outside_the_root,
    ),
    "no gradient through the moments": (
        "batch-norm.normalize",
        local,
        "normalize_batch",
        moments_held_constant,
    ),
    "evaluation on the batch": (
        "batch-norm.evaluation",
        BatchNormBase,
        "eval",
        lambda right: lambda self: self,
    ),
    "conversion resets the mode": (
        "convert.keeps-mode",
        conversion,
        "_recast",
        lambda right: lambda layer, cls: right(layer, cls).train(),
    ),
    "conversion copies parameters": ("convert.replaces-layers", conversion, "_recast", copied),
}


@pytest.mark.parametrize("name", FAULTS)
def test_the_suite_rejects(name, monkeypatch):
    clause, owner, attribute, spoil = FAULTS[name]
    monkeypatch.setattr(owner, attribute, spoil(getattr(owner, attribute)))
    failed = [
        v for v in judge_all(selected([clause]), ReferenceTarget()) if v.status is Status.FAILED
    ]
    # Wrong values, so that a fault which merely breaks the code does not count.
    assert any(verdict.outcome["status"] == "values" for verdict in failed) or (
        name == "legacy bounds in the new order" and "is above" in failed[0].outcome["message"]
    )
