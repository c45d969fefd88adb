"""Activations, elementwise functions and reductions."""

from __future__ import annotations

from typing import Any

import paddle
from paddle import Tensor

from .arguments import as_number


def hard_swish_with(
    x: Tensor, threshold: float = 6.0, scale: float = 6.0, offset: float = 3.0
) -> Tensor:
    """hardswish with other constants than 6, 6 and 3."""
    # From the threshold on, 1.x's gradient was 1, whatever the slope.
    above = without_gradient(paddle.cast(x + offset >= threshold, x.dtype))
    extra = (x - without_gradient(x)) * above * (1 - threshold / scale)
    return x * paddle.nn.functional.hardtanh(x + offset, 0.0, threshold) / scale + extra


def selu_with(x: Tensor, scale: Any = None, alpha: Any = None) -> Tensor:
    """selu with any constants. Today's refuses a scale of 1 or less."""
    curved = paddle.nn.functional.elu(x, 1.67326324 if alpha is None else alpha)
    return curved * (1.05070099 if scale is None else scale)


def mish_activation(x: Tensor) -> Tensor:
    """x * tanh(softplus(x))."""
    return x * paddle.tanh(paddle.nn.functional.softplus(x))


def without_gradient(x: Tensor) -> Tensor:
    """A copy through which no gradient flows, in dygraph mode or in a static graph."""
    x = paddle.assign(x)
    x.stop_gradient = True
    return x


def round_half_away(x: Tensor) -> Tensor:
    """Round halves away from zero, where paddle.round takes them to the even number."""
    whole = paddle.floor(paddle.abs(x))
    return paddle.sign(x) * (whole + paddle.cast(paddle.abs(x) - whole >= 0.5, x.dtype))


def limit_norm(x: Tensor, max_norm: Any) -> Tensor:
    """x scaled down to an L2 norm of at most max_norm. It passes no gradient."""
    norm = paddle.sqrt(paddle.sum(paddle.square(x)))
    return without_gradient(x / paddle.clip(norm / max_norm, min=1.0))


def running_sum(
    x: Tensor, axis: Any = None, exclusive: bool = False, reverse: bool = False
) -> Tensor:
    """paddle.cumsum, which can also leave out the element itself, or start from the end."""
    axis = -1 if axis is None else axis
    total = paddle.cumsum(paddle.flip(x, [axis]) if reverse else x, axis)
    total = paddle.flip(total, [axis]) if reverse else total
    total = paddle.cast(total, x.dtype)
    return total - x if exclusive else total


def unit_normalize(x: Tensor, axis: int, epsilon: float = 1e-12) -> Tensor:
    """x / sqrt(sum(x ** 2) + epsilon). Paddle's normalize divides by max(norm, epsilon)."""
    axis = 0 if len(x.shape) == 1 else 1 if axis is None else axis
    return x / paddle.sqrt(paddle.sum(paddle.square(x), axis, keepdim=True) + epsilon)


def cosine_of_rows(x: Tensor, y: Tensor) -> Tensor:
    """The cosine similarity of each pair of samples, as a column."""
    x, y = (paddle.flatten(paddle.unsqueeze(t, -1), 1) for t in (x, y))
    xy, xx, yy = (paddle.sum(t, axis=1, keepdim=True) for t in (x * y, x * x, y * y))
    return xy / (paddle.sqrt(xx) * paddle.sqrt(yy))


def extreme_with_ties(reduce: Any, x: Tensor, axis: Any = None, keepdim: bool = False) -> Tensor:
    """paddle.max or paddle.min, where each of equal extremes gets the whole gradient."""
    result = reduce(x, axis, keepdim)
    if x.stop_gradient or not paddle.is_floating_point(x):
        return result
    ties = paddle.sum(paddle.cast(x == reduce(x, axis, True), x.dtype), axis, keepdim=keepdim)
    finite = paddle.where(paddle.isfinite(result), result, paddle.zeros_like(result))
    return result + (finite - finite.detach()) * (ties.detach() - 1)


def topk_without_gradient(x: Tensor, k: int) -> Any:
    """paddle.topk, whose values pass no gradient, as in 1.x."""
    k = as_number(k)
    is_known = isinstance(k, int)
    if not (is_known and (k == 1 or x.shape[-1] > 64 * k)) and paddle.get_device() == "cpu":
        # Equal values come in 1.x's order only from rows that are longer than 64 times k.
        lowest, times = paddle.min(x, -1, keepdim=True), [1] * (len(x.shape) - 1) + [64 * k]
        x = paddle.concat([x, paddle.tile(without_gradient(lowest), times)], -1)
    largest, indices = paddle.topk(x, k)
    largest.stop_gradient = True
    if is_known and k == 1:  # Of equal values, 1.x chose the first.
        indices = paddle.argmax(x, -1, keepdim=True)
    return largest, indices


def sort_with_indices(x: Tensor, axis: int = -1, descending: bool = False) -> Any:
    """The sorted values and their indices. As in 1.x, a static graph gives them no gradient."""
    ordered = paddle.sort(x, axis, descending)
    if not paddle.in_dynamic_mode():
        ordered.stop_gradient = True
    return ordered, paddle.argsort(x, axis, descending)


def split_head_attention(
    queries: Tensor, keys: Tensor, values: Tensor, num_heads: int = 1, dropout_rate: float = 0.0
) -> Tensor:
    """Scaled dot-product attention. With several heads, it first projects its three inputs."""
    parts = [queries, keys, values]
    if num_heads > 1:
        parts = [paddle.static.nn.fc(part, part.shape[-1], 2) for part in parts]
    heads = (paddle.reshape(t, [0, 0, num_heads, t.shape[-1] // num_heads]) for t in parts)
    q, k, v = (paddle.transpose(t, [0, 2, 1, 3]) for t in heads)
    scores = paddle.matmul(q * q.shape[-1] ** -0.5, k, transpose_y=True)
    weights = paddle.nn.functional.softmax(scores)
    if dropout_rate:
        weights = paddle.nn.functional.dropout(weights, dropout_rate, mode="downscale_in_infer")
    mixed = paddle.transpose(paddle.matmul(weights, v), [0, 2, 1, 3])
    return paddle.reshape(mixed, [0, 0, values.shape[-1]])


def clip_open(x: Tensor, min: Any, max: Any) -> Tensor:
    """paddle.clip, but a value that equals a bound gets no gradient, as before Paddle 3."""
    max = float("inf") if max is None else max
    min, max = (n if hasattr(n, "stop_gradient") else float(n) for n in (min, max))
    inside = paddle.logical_and(x > min, x < max)
    return paddle.where(inside, x, without_gradient(paddle.clip(x, min, max)))


def hard_shrink_1x(x: Tensor, threshold: Any = None) -> Tensor:
    """hardshrink, but a value right at the threshold becomes 0 too, as before Paddle 3."""
    is_kept = paddle.abs(x) > (0.5 if threshold is None else threshold)
    return paddle.where(is_kept, x, paddle.zeros_like(x))


def increment_1x(x: Tensor, value: float = 1.0, in_place: bool = True) -> Tensor:
    """x + value, which is also written into x if in_place."""
    total = paddle.scale(x, 1.0, value)
    return paddle.assign(total, x) if in_place else total
