"""Second and higher derivatives of synchronized batch norm.

Autograd leaves out the nodes that a rank has no use for, so a collective in one of many small
nodes could be skipped by one rank and awaited by another. Each order of derivative is therefore a
single node, which differentiates with respect to everything, whatever its own rank needs.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .local import Joint, along_channels, other_axes
from .peers import Peers

_Formula = Callable[..., tuple[Tensor, ...]]


def gradients(
    quickly: _Formula, joint: Joint, peers: Peers, dy: Tensor, x: Tensor, weight: Tensor
) -> tuple[Tensor, ...]:
    """The gradients that ``quickly(dy, x, weight)`` gives, such that they can be differentiated."""
    formula = functools.partial(_gradients, joint, peers)
    found: tuple[Tensor, ...] = _OneNode.apply(quickly, formula, dy, x, weight)  # type: ignore[no-untyped-call]
    return found


def _gradients(
    joint: Joint, peers: Peers, dy: Tensor, x: Tensor, weight: Tensor
) -> tuple[Tensor, ...]:
    """The backward pass, in operations that autograd can follow through the moments."""
    axes, total = other_axes(x), joint.counts.sum().clamp(min=1)

    def averaged(*sums: Tensor) -> list[Tensor]:
        means = _Sum.apply(torch.stack(sums).to(total.dtype), peers) / total  # type: ignore[no-untyped-call]
        return [along_channels(mean, x) for mean in means.to(weight.dtype)]

    # The known mean is a constant here. The shift is then near zero, and carries its derivative.
    centred = x.to(weight.dtype) - along_channels(joint.mean, x)
    shift, square = averaged(centred.sum(axes), centred.square().sum(axes))
    inverse_std = (square - shift.square() + joint.epsilon).rsqrt()
    normal, dy = (centred - shift) * inverse_std, dy.to(weight.dtype)
    d_weight, d_bias = (dy * normal).sum(axes), dy.sum(axes)
    slope, offset = averaged(d_weight, d_bias)
    dx = along_channels(weight, x) * inverse_std * (dy - offset - normal * slope)
    return dx.to(x.dtype), d_weight, d_bias


class _Sum(torch.autograd.Function):
    """The sum over the ranks, which is its own transpose."""

    @staticmethod
    def forward(ctx: Any, mine: Tensor, peers: Peers) -> Tensor:
        ctx.peers, total = peers, mine.clone(memory_format=torch.contiguous_format)
        peers.sum_(total)
        return total

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return _Sum.apply(grad, ctx.peers), None  # type: ignore[no-untyped-call]


class _OneNode(torch.autograd.Function):
    """The values of ``compute``, with the derivatives of ``formula``, which gives the same."""

    @staticmethod
    def forward(ctx: Any, compute: _Formula, formula: _Formula, *inputs: Tensor) -> Any:
        ctx.formula = formula
        ctx.save_for_backward(*inputs)
        return compute(*inputs)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        inputs = ctx.saved_tensors
        derivative = functools.partial(_pull_back, ctx.formula, len(inputs))
        return None, None, *_OneNode.apply(derivative, derivative, *inputs, *grads)  # type: ignore[no-untyped-call]


def _pull_back(formula: _Formula, count: int, *tensors: Tensor) -> tuple[Tensor, ...]:
    """Takes ``count`` inputs of ``formula``, and then a gradient for each of its outputs."""
    nested = torch.is_grad_enabled()  # Only when a higher order is differentiating this call.
    with torch.enable_grad():
        if not nested:
            tensors = tuple(tensor.detach().requires_grad_() for tensor in tensors)
        inputs = tensors[:count]
        return torch.autograd.grad(
            formula(*inputs), inputs, tensors[count:], create_graph=nested, materialize_grads=True
        )


def first_order_only(y: Tensor) -> Tensor:
    """For compiled code: ``y``, whose backward pass raises under ``create_graph=True``.

    torch.compile traces a Function's backward with autograd off. Most backends then refuse a second
    derivative, but "eager" takes it for zero. As an operator, this check reaches that backend as it
    is, and the others dissolve it.
    """
    checked: Tensor = torch.ops.paddle_ref.first_order_only(y)
    return checked


def _refuse_a_graph(grad: Tensor) -> None:
    if torch.is_grad_enabled():
        raise RuntimeError("a compiled SyncBatchNorm has no double backward; run it uncompiled")


def _with_the_check(y: Tensor) -> Tensor:
    if y.requires_grad:
        y.register_hook(_refuse_a_graph)
    return y.view_as(y)


torch.library.define("paddle_ref::first_order_only", "(Tensor(a) y) -> Tensor(a)")
torch.library.impl("paddle_ref::first_order_only", "CompositeImplicitAutograd", _with_the_check)
