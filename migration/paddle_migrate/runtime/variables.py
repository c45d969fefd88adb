"""Variables that several programs of a static graph share by their name."""

from __future__ import annotations

import paddle
from paddle import Tensor


def shared_variable(name: str, value: float, dtype: str) -> Tensor:
    """A saved number. As in 1.x, the first program that makes it gives it its starting value."""
    if not paddle.static.default_startup_program().global_block().has_var(name):
        return paddle.static.create_global_var([1], value, dtype, True, dtype == "int64", name)
    block = paddle.static.default_main_program().global_block()
    return block.create_var(name=name, shape=[1], dtype=dtype, persistable=True, stop_gradient=True)
