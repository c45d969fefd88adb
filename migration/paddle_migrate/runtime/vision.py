"""Rearranging and sampling feature maps."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from .images import resize_feature_map
from .maths import without_gradient
from .operators import run_operator
from .tensors import size_along


def shuffle_channels(x: Tensor, group: int) -> Tensor:
    """ShuffleNet's exchange of channels between groups."""
    order = np.arange(x.shape[1], dtype="int64").reshape(group, -1).T.flatten()
    return paddle.index_select(x, paddle.assign(order), axis=1)


def darknet_reorg(x: Tensor, blocksize: int) -> Tensor:
    """YOLOv2's reorg. It has the shape of pixel_unshuffle, but another order."""
    channels, height, width, n = x.shape[1], size_along(x, 2), size_along(x, 3), blocksize
    x = paddle.reshape(x, [0, n, n, channels // n**2, height, width])
    x = paddle.transpose(x, [0, 3, 4, 1, 5, 2])
    return paddle.reshape(x, [0, channels * n**2, height // n, width // n])


def resize_short_side(input: Tensor, out_short_len: int, resample: str = "BILINEAR") -> Tensor:
    """Resize, with the same proportions, until the shorter side has this length."""
    sides = input.shape[2:]
    size = [int(side * (out_short_len / min(sides)) + 0.5) for side in sides]
    size[sides.index(min(sides))] = int(out_short_len)
    return resize_feature_map(input, resample, size)


def pad_to_shape_of(x: Tensor, y: Tensor, pad_value: float = 0.0) -> Tensor:
    """y, padded at the end of each dimension until it has the shape of x."""
    for axis, _ in enumerate(x.shape):
        if x.shape[axis] != y.shape[axis] or x.shape[axis] < 0:
            shape = [size_along(y, i) for i, _ in enumerate(y.shape)]
            # One more than is needed, since not every release can concatenate an empty tensor.
            shape[axis] = size_along(x, axis) - shape[axis] + 1
            y = paddle.concat([y, paddle.full(shape, pad_value, y.dtype)], axis)
            y = paddle.slice(y, [axis], [0], [size_along(x, axis)])
    return y


def flow_matrix(x: Tensor, y: Tensor) -> Tensor:
    """The mean over the pixels of the product of each channel of x with each of y."""
    x, y = paddle.flatten(x, 2), paddle.flatten(y, 2)
    pixels = without_gradient(paddle.sum(paddle.ones_like(x[:1, :1]), axis=2, keepdim=True))
    return paddle.matmul(x, y, transpose_y=True) / pixels


def mean_overlap(input: Tensor, label: Tensor, num_classes: int) -> Any:
    """The mean IoU of the classes that occur, and each class's wrong and right counts."""
    guess, truth = (paddle.reshape(paddle.cast(t, "int64"), [-1, 1]) for t in (input, label))
    guess, truth = guess + truth * 0, truth + guess * 0  # A graph may know the size of only one.
    hit = paddle.reshape(paddle.cast(guess == truth, "int32"), [-1])
    zeros = paddle.zeros([num_classes], "int32")
    correct = paddle.scatter_nd_add(zeros, guess, hit)
    wrong = paddle.scatter_nd_add(paddle.scatter_nd_add(zeros, guess, 1 - hit), truth, 1 - hit)
    union = paddle.cast(wrong + correct, "float32")
    total = paddle.sum(paddle.cast(correct, "float32") / paddle.clip(union, min=1.0))
    mean = paddle.reshape(total / paddle.sum(paddle.clip(union, max=1.0)), [1])
    return without_gradient(mean), wrong, correct


def crop_at_random(x: Tensor, shape: Any) -> Tensor:
    """A window of this shape from the last dimensions, at a new place for each sample."""
    if not paddle.framework.in_dynamic_or_pir_mode():  # 1.x's checkpoints hold it.
        name = paddle.utils.unique_name.generate("random_crop_seed")
        paddle.static.create_global_var([1], 0, "int64", True, name=name)
    kept = len(x.shape) - len(shape)
    batch = [size_along(x, i) for i in range(kept)]
    for axis, size in enumerate(shape, kept):
        starts = paddle.randint(0, x.shape[axis] - size + 1, batch + [1] * len(shape))
        window = paddle.slice(paddle.ones_like(x, "int64"), [axis], [0], [size])
        x = paddle.take_along_axis(x, paddle.cumsum(window, axis) - 1 + starts, axis)
    return without_gradient(x)


def sample_at_grid(x: Tensor, grid: Tensor) -> Tensor:
    """Paddle 3's grid_sample, which cannot add its operator to a graph in the old IR."""
    if paddle.framework.in_dynamic_or_pir_mode():
        return paddle.nn.functional.grid_sample(x, grid)
    return run_operator("grid_sampler", {"X": x, "Grid": grid}, {"Output": x.dtype})[0]
