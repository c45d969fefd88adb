"""Arithmetic that today treats ties, signs, integers or an activation in another way."""

from __future__ import annotations

import paddle
from paddle import Tensor

from .layers import activate, leaky_relu_1x
from .maths import without_gradient


def larger_of(x: Tensor, y: Tensor) -> Tensor:
    """paddle.maximum, but where the two are equal, y gets the whole gradient."""
    return paddle.where(paddle.greater_than(x, y), x, y)


def smaller_of(x: Tensor, y: Tensor) -> Tensor:
    """paddle.minimum, but where the two are equal, y gets the whole gradient."""
    return paddle.where(paddle.less_than(x, y), x, y)


def remainder_1x(x: Tensor, y: Tensor) -> Tensor:
    """paddle.mod, but the remainder of integers has the sign of x, as in C."""
    if "int" not in str(x.dtype).lower():
        return paddle.mod(x, y)
    size = paddle.mod(paddle.maximum(x, -x), paddle.maximum(y, -y))
    return size - 2 * size * paddle.cast(x < paddle.zeros_like(x), x.dtype)


def quotient_1x(x: Tensor, y: Tensor) -> Tensor:
    """paddle.divide, but integers give an integer, which is rounded towards zero."""
    if "int" not in str(x.dtype).lower():
        return paddle.divide(x, y)
    return paddle.floor_divide(paddle.subtract(x, remainder_1x(x, y)), y)


def activate_in_graph(x: Tensor, act: str | None) -> Tensor:
    """The `act=` of 1.x's scale, which dygraph mode ignored."""
    return x if paddle.in_dynamic_mode() else activate(x, act)


def leaky_relu_with(x: Tensor, alpha: float) -> Tensor:
    """1.x's max(x, alpha * x), which is another curve unless alpha is between 0 and 1."""
    if 0 <= alpha <= 1:
        return leaky_relu_1x(x, alpha)
    out = without_gradient(paddle.maximum(x, x * alpha))
    slope = alpha + (1 - alpha) * paddle.cast(out > 0, x.dtype)
    return out + (x - without_gradient(x)) * without_gradient(slope)


def elu_with(x: Tensor, alpha: float) -> Tensor:
    """1.x's max(0, x) + min(0, alpha * (exp(x) - 1)), which is another curve if alpha < 0."""
    if alpha >= 0:
        return paddle.nn.functional.elu(x, alpha)
    relu = paddle.nn.functional.relu
    sloped = paddle.where(x > 0, x, (paddle.exp(x - relu(x)) - 1) * alpha)
    return sloped + without_gradient(relu(x) - relu((1 - paddle.exp(x)) * alpha) - sloped)


def exp_1x(x: Tensor, name: str | None = None) -> Tensor:
    """paddle.exp, but integers give integers."""
    if "int" not in str(x.dtype).lower():
        return paddle.exp(x, name)
    return paddle.cast(paddle.exp(paddle.cast(x, "float64")), x.dtype)
