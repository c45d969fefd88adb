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
