"""Pooling, resizing and blocks of convolutions."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from .layers import activate


def pool_by_type(
    x: Tensor,
    pool_size: Any = -1,
    pool_type: str = "max",
    pool_stride: Any = 1,
    pool_padding: Any = 0,
    global_pooling: bool = False,
    ceil_mode: bool = False,
    exclusive: bool = True,
    data_format: str = "NCHW",
) -> Tensor:
    """Max or average pooling of images or volumes, chosen as 1.x's pool2d chose."""
    rank = len(x.shape) - 2
    if data_format[-1] == "C":
        x = paddle.transpose(x, [0, rank + 1, *range(1, rank + 1)])
    name = f"{pool_type}_pool{rank}d"
    if global_pooling:
        x = getattr(paddle.nn.functional, "adaptive_" + name)(x, 1)
    else:
        if pool_type == "avg" and ceil_mode and not exclusive and not isinstance(pool_padding, str):
            # A window that overhangs the input was still divided by its whole size.
            ends = [
                n for stride in np.broadcast_to(pool_stride, rank) for n in (0, int(stride) - 1)
            ]
            x, ceil_mode = paddle.nn.functional.pad(x, [0, 0, 0, 0, *ends]), False
        pool = getattr(paddle.nn.functional, name)
        options = {"exclusive": exclusive} if pool_type == "avg" else {}
        x = pool(x, pool_size, pool_stride, pool_padding, ceil_mode=ceil_mode, **options)
    return paddle.transpose(x, [0, *range(2, rank + 2), 1]) if data_format[-1] == "C" else x


class PoolByType(paddle.nn.Layer):
    """Max or average pooling, chosen as 1.x's Pool2D chose."""

    def __init__(self, **options: Any) -> None:
        super().__init__()
        self.options = options

    def forward(self, x: Tensor) -> Tensor:
        return pool_by_type(x, **self.options)


def resize_feature_map(
    x: Tensor,
    mode: str,
    size: Any = None,
    scale: Any = None,
    align_corners: bool = True,
    align_mode: int = 1,
    actual_shape: Any = None,
    data_format: str = "NCHW",
) -> Tensor:
    """Resize as 1.x did: a scale only picks the size, and "nearest" may align the corners."""
    size = size if actual_shape is None else actual_shape
    axes = range(2, len(x.shape))
    if data_format[-1] == "C":
        x = paddle.transpose(x, [0, axes[-1], *range(1, axes[-1])])
        x = resize_feature_map(x, mode, size, scale, align_corners, align_mode)
        return paddle.transpose(x, [0, *axes, 1])

    def length(axis: int) -> Any:
        return x.shape[axis] if x.shape[axis] > 0 else paddle.shape(x)[axis : axis + 1]

    def real(n: Any) -> Any:
        return paddle.full([1], n, "float32") if np.isscalar(n) else n.astype("float32")

    def scaled(n: Any) -> Any:
        if isinstance(n, int) and isinstance(scale, (int, float, np.number)):
            return int(np.float32(n) * np.float32(scale))
        return (real(n) * real(scale)).astype("int32")

    if size is None:
        size = [scaled(length(axis)) for axis in axes]
    if mode.lower() != "nearest":
        layout = "NCDHW" if len(axes) == 3 else "NCHW"
        return paddle.nn.functional.interpolate(
            x, size, None, mode.lower(), align_corners, align_mode, layout
        )
    if not align_corners:
        return paddle.nn.functional.interpolate(x, size)
    size = [size[axis - 2] for axis in axes]
    out = x
    for axis, n in zip(axes, size):
        step = (real(length(axis)) - 1) / paddle.clip(real(n) - 1, min=1)
        index = paddle.arange(real(0), real(n), real(1), "float32") * step + 0.5
        out = paddle.index_select(out, index.astype("int64"), axis)
    return paddle.reshape(out, [0, 0, *size])


def width_first(paddings: Any) -> Any:
    """From 1.x's [top, bottom, left, right] to [left, right, top, bottom]."""
    if isinstance(paddings, (list, tuple)):
        return [*paddings[2:], *paddings[:2]]
    return paddle.concat([paddings[2:], paddings[:2]])


def conv_pool_block(
    input: Tensor,
    num_filters: int,
    filter_size: Any,
    pool_size: Any,
    pool_stride: Any,
    pool_padding: Any = 0,
    pool_type: str = "max",
    global_pooling: bool = False,
    conv_stride: Any = 1,
    conv_padding: Any = 0,
    conv_dilation: Any = 1,
    conv_groups: int = 1,
    param_attr: Any = None,
    bias_attr: Any = None,
    act: str | None = None,
    use_cudnn: bool = True,
) -> Tensor:
    """A convolution and then a pooling, as 1.x's simple_img_conv_pool."""
    x = paddle.static.nn.conv2d(
        input,
        num_filters,
        filter_size,
        conv_stride,
        conv_padding,
        conv_dilation,
        conv_groups,
        param_attr,
        bias_attr,
        use_cudnn,
    )
    x = activate(x, act)
    return pool_by_type(x, pool_size, pool_type, pool_stride, pool_padding, global_pooling)


def conv_group_block(
    input: Tensor,
    conv_num_filter: Any,
    pool_size: Any,
    conv_padding: Any = 1,
    conv_filter_size: Any = 3,
    conv_act: Any = None,
    param_attr: Any = None,
    conv_with_batchnorm: Any = False,
    conv_batchnorm_drop_rate: Any = 0.0,
    pool_stride: Any = 1,
    pool_type: str = "max",
    use_cudnn: bool = True,
) -> Tensor:
    """Several convolutions and then one pooling, as 1.x's img_conv_group."""
    options = (
        conv_filter_size,
        conv_padding,
        param_attr,
        conv_with_batchnorm,
        conv_batchnorm_drop_rate,
    )
    x = input
    for i, filters in enumerate(conv_num_filter):
        size, padding, attr, norm, rate = (o[i] if hasattr(o, "__len__") else o for o in options)
        x = paddle.static.nn.conv2d(
            x, filters, size, padding=padding, param_attr=attr, use_cudnn=use_cudnn
        )
        x = activate(paddle.static.nn.batch_norm(x) if norm else x, conv_act)
        if norm:
            x = paddle.nn.functional.dropout(x, rate, mode="downscale_in_infer")
    return pool_by_type(x, pool_size, pool_type, pool_stride)


def gated_linear_unit(input: Tensor, dim: int = -1) -> Tensor:
    """One half of the input, scaled by the sigmoid of the other."""
    value, gate = paddle.split(input, 2, axis=dim)
    return value * paddle.nn.functional.sigmoid(gate)
