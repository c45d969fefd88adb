"""Shapes, broadcasting and indexing."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from .maths import without_gradient
from .operators import run_operator


def align_at_axis(x: Tensor, y: Tensor, axis: int) -> Any:
    """Both operands, with the one of lower rank laid along the other from `axis` on."""
    if axis == -1:
        return x, y
    rank = max(len(x.shape), len(y.shape))
    missing = [rank - axis - len(t.shape) for t in (x, y)]
    return [paddle.unsqueeze(t, [-1] * n) if n > 0 else t for t, n in zip((x, y), missing)]


def flat_matmul(x: Tensor, y: Tensor, x_num_col_dims: int = 1, y_num_col_dims: int = 1) -> Tensor:
    """The product of two tensors, each flattened to a matrix at the given dimension."""
    x_num_col_dims, y_num_col_dims = int(x_num_col_dims), int(y_num_col_dims)
    matrix = y  # flatten has no second derivative, so it is used only where it must be.
    if len(y.shape) > 2:
        matrix = paddle.flatten(paddle.flatten(y, y_num_col_dims), 0, y_num_col_dims - 1)
    product = paddle.matmul(paddle.reshape(x, [0] * x_num_col_dims + [matrix.shape[0]]), matrix)
    return paddle.reshape(product, [0] * x_num_col_dims + list(y.shape[y_num_col_dims:]))


def size_along(x: Tensor, axis: int) -> Tensor:
    """The size of a dimension: a number, or a tensor if only the running graph knows it."""
    if x.shape[axis] >= 0:
        return x.shape[axis]
    return paddle.reshape(paddle.shape(x)[axis % len(x.shape)], [1]).astype("int32")


def flatten_to_matrix(x: Tensor, axis: int) -> Tensor:
    """The dimensions before `axis` become the rows, and the others the columns."""
    if axis == 0:
        return paddle.unsqueeze(paddle.flatten(x), 0)
    x = paddle.unsqueeze(x, -1) if axis == len(x.shape) else paddle.flatten(x, axis)
    return paddle.flatten(x, 0, axis - 1)


def tile_like(x: Tensor, other: Tensor) -> Tensor:
    """x repeated until it has the shape of `other`."""
    times = [size_along(other, i) // size_along(x, i) for i, _ in enumerate(x.shape)]
    return paddle.tile(x, times)


def shape_with_batch(
    shape: Any, like: Tensor, input_dim_idx: int = 0, output_dim_idx: int = 0
) -> list[Any]:
    """`shape`, with the batch size taken from the tensor `like`."""
    shape = list(shape)
    shape[output_dim_idx] = size_along(like, input_dim_idx)
    return shape


def sample_ids(probabilities: Tensor) -> Tensor:
    """One column index for each row, drawn with that row's probabilities."""
    drawn = paddle.uniform([size_along(probabilities, 0), 1], probabilities.dtype, min=0.0)
    passed = paddle.cumsum(probabilities, axis=1)[:, :-1] < drawn
    return without_gradient(paddle.sum(paddle.cast(passed, "int64"), axis=1))


def crop_like(x: Tensor, shape: Any, offsets: Any = None) -> Tensor:
    """paddle.crop, where a tensor given as `shape` stands for its own shape."""
    if not isinstance(shape, (list, tuple)):
        shape = [size_along(shape, i) for i, _ in enumerate(shape.shape)]
    return paddle.crop(x, shape, offsets)


def gather_1x(input: Tensor, index: Tensor, overwrite: bool = True) -> Tensor:
    """paddle.gather, but of the rows with the same index only the last passes its gradient."""
    index = paddle.reshape(index, [-1])
    rows = paddle.gather(input, index)
    if input.stop_gradient or not overwrite or "int" in str(input.dtype).lower():
        return rows
    places = paddle.cumsum(paddle.ones_like(index, "float64"))
    last = paddle.scatter(paddle.zeros([size_along(input, 0)], "float64"), index, places)
    passes = paddle.cast(paddle.equal(paddle.gather(last, index), places), rows.dtype)
    passes = without_gradient(paddle.reshape(passes, [-1] + [1] * (len(rows.shape) - 1)))
    return rows * passes + without_gradient(rows) * (1 - passes)


def scatter_1x(input: Tensor, index: Tensor, updates: Tensor, overwrite: bool = True) -> Tensor:
    """paddle.scatter, but the rows that it replaces still get a gradient, as in 1.x."""
    if input.stop_gradient:
        return paddle.scatter(input, index, updates, overwrite)
    fixed = without_gradient(input)
    return paddle.scatter(fixed, index, updates, overwrite) + (input - fixed)


def one_hot_or_zeros(ids: Tensor, depth: Any) -> Tensor:
    """One-hot rows, and a row of zeros for an id that is out of range."""
    if hasattr(depth, "stop_gradient"):  # The old IR of Paddle 3 ignores a depth that is a tensor.
        classes = paddle.arange(0, paddle.cast(depth, ids.dtype), dtype=ids.dtype)
        return paddle.cast(paddle.unsqueeze(ids, -1) + classes * 0 == classes, "float32")
    known = paddle.cast(paddle.logical_and(ids >= 0, ids < depth), ids.dtype)
    rows = paddle.nn.functional.one_hot(ids * known, depth)
    return rows * paddle.unsqueeze(paddle.cast(known, "float32"), -1)


def mask_of_lengths(lengths: Tensor, maxlen: Any = None, dtype: str = "int64") -> Tensor:
    """Ones at the positions below each length, and zeros from there to maxlen."""
    if maxlen is None or (isinstance(maxlen, int) and maxlen < 0):
        maxlen = paddle.max(lengths)
    positions = paddle.arange(0, maxlen, dtype=lengths.dtype)
    if isinstance(maxlen, int):
        positions = paddle.reshape(positions, [maxlen])
    lengths = paddle.unsqueeze(lengths, -1) + paddle.zeros_like(positions)
    return without_gradient(paddle.cast(lengths > positions, dtype))


def reshape_at_run_time(x: Tensor, shape: Any, actual_shape: Any) -> Tensor:
    """A graph is built for `shape` and runs with `actual_shape`, which dygraph mode ignored."""
    has_tensor = isinstance(shape, (list, tuple)) and not all(map(np.isscalar, shape))
    if actual_shape is None or has_tensor or paddle.in_dynamic_mode():
        return paddle.reshape(x, shape)
    out = paddle.reshape(x, actual_shape)
    if not isinstance(shape, (list, tuple)):
        return out
    sizes: Any = [n or x.shape[i] for i, n in enumerate(shape)]
    if not hasattr(out, "desc"):
        return paddle.reshape(out, [max(n, 0) for n in sizes])
    out.desc.set_shape(sizes)
    return out


def assign_into(input: Any, output: Tensor | None) -> Tensor:
    """paddle.assign, after which a parameter can still be trained in dygraph mode."""
    if output is None or not paddle.in_dynamic_mode() or not output.is_leaf:
        return paddle.assign(input, output)
    stop_gradient = output.stop_gradient
    with paddle.no_grad():
        paddle.assign(input, output)
    output.stop_gradient = stop_gradient
    if stop_gradient:
        return output
    # As in 1.x, the parameter's next gradient also flows to what its value was computed from.
    sources = getattr(output, "assigned_from", None)
    if sources is None:
        sources = output.assigned_from = []

        def pass_on(gradient: Tensor) -> None:
            if sources:
                paddle.autograd.backward([sources.pop()], [gradient.clone()], retain_graph=True)

        output.register_hook(pass_on)
    is_live = paddle.is_grad_enabled() and not getattr(input, "stop_gradient", True)
    sources[:] = [input] if is_live and input is not output else []
    return output


def unique_in_order(x: Tensor, dtype: str = "int32") -> Any:
    """The distinct values in the order of their first use, each element's place, and the counts."""
    found, first, places, counts = paddle.unique(x, True, True, True)
    order = paddle.argsort(first)
    places, counts = paddle.gather(paddle.argsort(order), places), paddle.gather(counts, order)
    found = without_gradient(paddle.gather(found, order))
    return found, paddle.cast(places, dtype), paddle.cast(counts, dtype)


def add_sinusoids(input: Tensor, alpha: float, beta: float) -> Tensor:
    """alpha * input + beta * the Transformer's position code, with all sines before the cosines."""
    half = input.shape[-1] // 2
    periods = 10000 ** np.linspace(0, 1, half) if half > 1 else np.array([10000])
    steps = paddle.cumsum(paddle.ones_like(input[:1, :, :1], "float64"), 1) - 1
    angles = steps / paddle.cast(paddle.assign(periods.astype("float32")), "float64")
    code = paddle.cast(paddle.concat([paddle.sin(angles), paddle.cos(angles)], 2), input.dtype)
    return input * alpha + without_gradient(code) * beta


def shuffle_rows(x: Tensor) -> Tensor:
    """The vectors along the last axis, in a random order."""
    rows = paddle.reshape(x, [-1, size_along(x, -1)])
    order = paddle.argsort(paddle.rand([size_along(rows, 0)], "float64"))
    shape = [size_along(x, i) for i, _ in enumerate(x.shape)]
    return paddle.reshape(paddle.gather(rows, without_gradient(order)), shape)


def some_columns(input: Any, start_index: int = 0, length: int = -1) -> list[Tensor]:
    """The same columns of each of several matrices."""
    matrices = input if isinstance(input, (list, tuple)) else [input]
    start, width = start_index % matrices[0].shape[1], matrices[0].shape[1]
    return [matrix[:, start : width if length < 0 else start + length] for matrix in matrices]


def roll_along(x: Tensor, shifts: Any, dims: Any = None) -> Tensor:
    """Paddle 3's roll, which cannot add its operator to a graph in the old IR."""
    if paddle.framework.in_dynamic_or_pir_mode():
        return paddle.roll(x, shifts, dims)
    shifts, axis = np.ravel(shifts).tolist(), np.ravel([] if dims is None else dims).tolist()
    return run_operator("roll", {"X": x}, {"Out": x.dtype}, shifts=shifts, axis=axis)[0]
