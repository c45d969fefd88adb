"""The operators on LoD sequences that every release has, and that lost their functions."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from .layers import activate
from .operators import run_operator


def lod_reset(x: Tensor, y: Tensor | None = None, target_lod: Any = None) -> Tensor:
    """x with the LoD of y. Offsets may be given instead, in a y without LoD or as a list."""
    offsets = None if y is not None else [int(offset) for offset in target_lod]
    return run_operator("lod_reset", {"X": x, "Y": y}, {"Out": x.dtype}, target_lod=offsets)[0]


def lod_append(x: Tensor, level: Any) -> Tensor:
    """x with one more level of LoD, from offsets in a tensor or a list."""
    y, offsets = (level, None) if hasattr(level, "dtype") else (None, list(level))
    inputs, outputs = {"X": x, "Y": y}, {"Out": x.dtype}
    return run_operator("lod_reset", inputs, outputs, target_lod=offsets, append=True)[0]


def sequence_pool(
    input: Tensor, pool_type: str, is_test: bool = False, pad_value: float = 0.0
) -> Tensor:
    """One row for each sequence: its sum, average, sqrt, max, first or last."""
    outputs = {"Out": input.dtype, "MaxIndex": "int32"}
    attrs = {"pooltype": pool_type.upper(), "is_test": is_test, "pad_value": float(pad_value)}
    pooled, places = run_operator("sequence_pool", {"X": input}, outputs, **attrs)
    places.stop_gradient = True
    pooled.desc.set_shape([-1, *input.shape[1:]])  # The operator claims a row for each step.
    return pooled


def sequence_softmax(input: Tensor, use_cudnn: bool = False, name: str | None = None) -> Tensor:
    """The softmax over the steps of each sequence."""
    return run_operator("sequence_softmax", {"X": input}, {"Out": input.dtype})[0]


def sequence_expand(x: Tensor, y: Tensor, ref_level: int = -1, name: str | None = None) -> Tensor:
    """Each row or sequence of x, as many times as the matching sequence of y is long."""
    inputs = {"X": x, "Y": y}
    return run_operator("sequence_expand", inputs, {"Out": x.dtype}, ref_level=ref_level)[0]


def sequence_conv(
    input: Tensor,
    num_filters: int,
    filter_size: int = 3,
    filter_stride: int = 1,
    padding: bool = True,
    padding_start: Any = None,
    bias_attr: Any = None,
    param_attr: Any = None,
    act: str | None = None,
    name: str | None = None,
) -> Tensor:
    """A convolution along each sequence, which is padded with zeros."""
    helper = paddle.common_ops_import.LayerHelper("sequence_conv", name=name, bias_attr=bias_attr)
    shape = [filter_size * input.shape[1], num_filters]
    inputs = {"X": input, "Filter": helper.create_parameter(param_attr, shape, input.dtype)}
    out = helper.create_variable_for_type_inference(input.dtype)
    start = -(filter_size // 2) if padding_start is None else padding_start
    attrs = {"contextStride": filter_stride, "contextStart": start, "contextLength": filter_size}
    helper.append_op(type="sequence_conv", inputs=inputs, outputs={"Out": out}, attrs=attrs)
    return activate(helper.append_bias_op(out), act)


def sequence_conv_pool(
    input: Tensor,
    num_filters: int,
    filter_size: int,
    param_attr: Any = None,
    act: str | None = "sigmoid",
    pool_type: str = "max",
    bias_attr: Any = None,
) -> Tensor:
    """sequence_conv, and then sequence_pool."""
    options = {"param_attr": param_attr, "bias_attr": bias_attr, "act": act}
    return sequence_pool(sequence_conv(input, num_filters, filter_size, **options), pool_type)


def im2sequence(
    input: Tensor,
    filter_size: Any = 1,
    stride: Any = 1,
    padding: Any = 0,
    input_image_size: Tensor | None = None,
    out_stride: Any = 1,
    name: str | None = None,
) -> Tensor:
    """Each image as the sequence of its patches."""
    pairs = {"kernels": filter_size, "strides": stride, "out_stride": out_stride}
    attrs = {key: np.resize(sizes, 2).tolist() for key, sizes in pairs.items()}
    attrs["paddings"] = np.resize(padding, 4).tolist()
    inputs = {"X": input, "Y": input_image_size}
    (patches,) = run_operator("im2sequence", inputs, {"Out": input.dtype}, **attrs)
    patches.desc.set_lod_level(1)  # Paddle 3 does not declare it.
    return patches
