"""``core.ops``, through which fluid's own dygraph layers called their operators."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from .layers import activate, leaky_relu_1x
from .tensors import align_at_axis


def call_operator(kind: str, *args: Any) -> Any:
    """Run an operator in dygraph mode, given its inputs and then names and values in turn."""
    count = next((i for i, arg in enumerate(args) if isinstance(arg, str)), len(args))
    inputs, attrs = list(args[:count]), dict(zip(args[count::2], args[count + 1 :: 2]))
    is_newer = hasattr(paddle, "_legacy_C_ops")
    if kind == "lookup_table_v2":
        row, sparse = attrs.get("padding_idx", -1), attrs.get("is_sparse", False)
        row = None if row == -1 else row
        return paddle.nn.functional.embedding(inputs[1], inputs[0], row, sparse=sparse)
    if kind == "concat":
        return paddle.concat(inputs[0], attrs.get("axis", 0))
    if kind == "leaky_relu":
        return leaky_relu_1x(inputs[0], attrs.get("alpha", 0.02))
    if kind == "softplus":
        return activate(inputs[0], kind)
    if kind.startswith("elementwise_"):
        inputs = align_at_axis(inputs[0], inputs[1], attrs.pop("axis", -1))
    if kind == "layer_norm":  # From 2.6 its backward pass crashes without a scale or a bias.
        size = int(np.prod(inputs[0].shape[attrs.get("begin_norm_axis", 1) :]))
        for i in (i for i in (1, 2) if inputs[i] is None):
            inputs[i] = paddle.full([size], 2 - i, inputs[0].dtype)
    if kind == "reshape2" or (kind == "batch_norm" and is_newer):
        inputs.insert(1 if kind == "reshape2" else 5, None)  # An optional input that 1.x lacked.
    operators = paddle._legacy_C_ops if is_newer else paddle.framework.core.ops
    out = getattr(operators, kind)(*inputs, *sum(attrs.items(), ()))
    if isinstance(out, paddle.Tensor) and not out.shape:
        return paddle.reshape(out, [1])
    return out[:5] if kind == "batch_norm" else out


class OperatorsByName(type):
    """Makes each attribute of a class the operator of that name."""

    def __getattr__(cls, kind: str) -> Any:
        if kind.startswith("_"):
            raise AttributeError(kind)
        return lambda *args: call_operator(kind, *args)


class CoreOps(metaclass=OperatorsByName):
    """1.x's `core.ops`."""


def add_bias(input: Tensor, bias: Any = None, axis: int = 1, use_mkldnn: bool = False) -> Tensor:
    """Add a bias, if there is one, along an axis."""
    return input if bias is None else paddle.add(*align_at_axis(input, bias, axis))
