"""Operations that move the steps of LoD sequences. Paddle 3 has no operators for them."""

from __future__ import annotations

from typing import Any

import paddle
from paddle import Tensor

from .lod_flow import without_lod
from .maths import without_gradient
from .sequences import lod_reset, sequence_expand, sequence_pool
from .tensors import add_sinusoids, size_along


def row_numbers(x: Tensor) -> Tensor:
    """0, 1, 2 and so on, for the rows of x. A LoD input may have more than it declares."""
    count = paddle.cast(paddle.shape(x)[:1], "int32")
    count.stop_gradient = True
    return paddle.cumsum(paddle.ones([count], "int64")) - 1


def sequence_layout(x: Tensor) -> Any:
    """The first row and the length of each sequence, and the sequence of each row."""
    ones = paddle.ones_like(paddle.unsqueeze(row_numbers(x), 1), "float32")
    ones = without_gradient(lod_reset(ones, x))
    lengths = paddle.cast(without_lod(sequence_pool(ones, "sum")), "int64")
    owners = sequence_expand(paddle.unsqueeze(row_numbers(lengths), 1), ones)
    lengths, owners = paddle.reshape(lengths, [-1]), paddle.reshape(owners, [-1])
    return [without_gradient(t) for t in (paddle.cumsum(lengths) - lengths, lengths, owners)]


def pick_rows(x: Tensor, rows: Tensor) -> Tensor:
    """The rows of x with these numbers, without LoD."""
    return paddle.gather(without_lod(x), without_gradient(paddle.reshape(rows, [-1])))


def as_sequences(x: Tensor, lengths: Tensor) -> Tensor:
    """The rows of x, as sequences of these lengths."""
    ends = paddle.cumsum(paddle.cast(paddle.reshape(without_lod(lengths), [-1]), "int32"))
    offsets = paddle.concat([paddle.zeros([1], "int32"), paddle.cast(ends, "int32")])
    return lod_reset(x, without_gradient(offsets))


def sequence_reverse(x: Tensor, name: str | None = None) -> Tensor:
    """Each sequence from its last step to its first."""
    starts, lengths, owners = sequence_layout(x)
    mirrored = paddle.gather(2 * starts + lengths - 1, owners) - row_numbers(x)
    return lod_reset(pick_rows(x, mirrored), x)


def sequence_expand_as(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """Each row of x, once for every step of the matching sequence of y."""
    return lod_reset(pick_rows(x, sequence_layout(y)[2]), y)


def sequence_concat(input: Any, name: str | None = None) -> Tensor:
    """The first sequences of all inputs joined into one, then the second ones, and so on."""
    _, lengths, owners = zip(*map(sequence_layout, input))
    keys = paddle.concat(list(owners))
    order = paddle.argsort(keys * 2**31 + row_numbers(keys))
    rows = pick_rows(paddle.concat([without_lod(x) for x in input]), order)
    return as_sequences(rows, sum(lengths[1:], lengths[0]))


def sequence_slice(
    input: Tensor, offset: Tensor, length: Tensor, name: str | None = None
) -> Tensor:
    """Of each sequence, `length` steps from `offset` on."""
    starts, _, owners = sequence_layout(input)
    places = row_numbers(input) - paddle.gather(starts, owners)
    first, count = (pick_rows(paddle.reshape(t, [-1]), owners) for t in (offset, length))
    is_kept = paddle.logical_and(places >= first, places < first + count)
    return as_sequences(pick_rows(input, paddle.nonzero(is_kept)), length)


def sequence_reshape(input: Tensor, new_dim: int) -> Tensor:
    """The numbers of each sequence, in rows of another width."""
    width = paddle.cast(paddle.shape(input)[1:2], "int64")
    lengths = sequence_layout(input)[1] * width // new_dim
    return as_sequences(paddle.reshape(input, [-1, new_dim]), lengths)


def sequence_pad(x: Tensor, pad_value: Tensor, maxlen: Any = None, name: str | None = None) -> Any:
    """The sequences as a padded batch of shape [batch, steps, ...], and their lengths."""
    starts, lengths, _ = sequence_layout(x)
    maxlen = -1 if maxlen is None else int(maxlen)
    steps = paddle.cast(paddle.max(lengths, keepdim=True), "int32") if maxlen < 0 else maxlen
    places = paddle.cumsum(paddle.ones([size_along(lengths, 0), steps], "int64"), 1)
    counts = paddle.unsqueeze(lengths, 1)
    # Row 0 holds the padding. If maxlen would cut a sequence short, a row out of range raises.
    rows = (places + paddle.unsqueeze(starts, 1)) * paddle.cast(places <= counts, "int64")
    rows += paddle.cast(counts > paddle.max(places, 1, keepdim=True), "int64") * 2**30
    step = [size_along(x, i) for i in range(1, len(x.shape))]
    padding = without_gradient(paddle.add(paddle.zeros([1, *step], x.dtype), pad_value))
    padded = pick_rows(paddle.concat([padding, without_lod(x)]), rows)
    padded = paddle.reshape(padded, [-1, steps, *step])
    padded.desc.set_shape([-1, maxlen, *x.shape[1:]])
    return padded, lengths


def sequence_unpad(x: Tensor, length: Tensor, name: str | None = None) -> Tensor:
    """The real steps of a padded batch, as LoD sequences."""
    x = paddle.unsqueeze(x, 2) if len(x.shape) == 2 else x
    places = paddle.cumsum(paddle.ones([size_along(x, 0), size_along(x, 1)], "int64"), 1)
    real = paddle.nonzero(places <= paddle.reshape(length, [-1, 1]))
    return as_sequences(paddle.gather_nd(x, without_gradient(real)), length)


def add_sinusoids_to_steps(input: Tensor, alpha: float, beta: float) -> Tensor:
    """add_sinusoids, which also takes LoD sequences."""
    if len(input.shape) > 2:
        return add_sinusoids(input, alpha, beta)
    padded, lengths = sequence_pad(input, paddle.zeros([1], input.dtype))
    return sequence_unpad(add_sinusoids(padded, alpha, beta), lengths)


def sequence_enumerate(
    input: Tensor, win_size: int, pad_value: int = 0, name: str | None = None
) -> Tensor:
    """For each step, its id and those of the next steps. Past the end they are pad_value."""
    starts, lengths, owners = sequence_layout(input)
    rows = paddle.stack([row_numbers(input) + ahead for ahead in range(win_size)], 1)
    ends = paddle.unsqueeze(paddle.gather(starts + lengths, owners), 1)
    ids = paddle.concat([paddle.full([1, 1], pad_value, input.dtype), without_lod(input)])
    windows = pick_rows(ids, (rows + 1) * paddle.cast(rows < ends, "int64"))
    return without_gradient(lod_reset(paddle.reshape(windows, [-1, win_size]), input))


def sequence_scatter(
    input: Tensor, index: Tensor, updates: Tensor, name: str | None = None
) -> Tensor:
    """input, with each sequence of updates added to its row, at the columns in `index`."""
    columns = paddle.reshape(without_lod(index), [-1])
    places = without_gradient(paddle.stack([sequence_layout(index)[2], columns], 1))
    return without_lod(paddle.scatter_nd_add(input, places, paddle.reshape(updates, [-1])))
