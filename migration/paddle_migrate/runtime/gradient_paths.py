"""The way of gradients through a static graph."""

from __future__ import annotations

from typing import Any

import paddle


def keep_gradient_paths() -> None:
    """Keep an operator from passing the stop_gradient of its inputs on to its results."""
    block = paddle.base.framework.Block
    usual = block.append_op

    def append_op(self: Any, *args: Any, **kwargs: Any) -> Any:
        results = paddle.utils.flatten(kwargs.get("outputs"))
        free = [tensor for tensor in results if getattr(tensor, "stop_gradient", None) is False]
        operator = usual(self, *args, **kwargs)
        for tensor in free:
            tensor.stop_gradient = False
        return operator

    if usual.__qualname__ != append_op.__qualname__:
        block.append_op = append_op


def allow_second_derivatives() -> None:
    """Build fc from matmul. In Paddle 3 its own operator, mul, has no second derivative."""
    block = paddle.base.framework.Block
    usual = block.append_op

    def append_op(self: Any, *args: Any, **kwargs: Any) -> Any:
        if kwargs.get("type") == "mul":
            [x], [weight] = (paddle.utils.flatten(kwargs["inputs"][name]) for name in "XY")
            kept = kwargs["attrs"]["x_num_col_dims"]
            inputs = {"X": paddle.reshape(x, [0] * kept + [weight.shape[0]]), "Y": weight}
            kwargs.update(type="matmul_v2", inputs=inputs, attrs={})
        return usual(self, *args, **kwargs)

    if not hasattr(block, "has_second_derivatives"):
        block.append_op, block.has_second_derivatives = append_op, True
