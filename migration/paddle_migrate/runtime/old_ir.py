"""The old IR of Paddle 3."""

from __future__ import annotations

import os
import sys
from typing import Any

import numpy as np
import paddle
from paddle import Tensor


def use_old_ir() -> None:
    """Build static graphs in the old IR, and give it the operators that Paddle 3.3 took from it."""
    if getattr(paddle.tanh, "serves_old_ir", False):
        return
    os.environ.update(FLAGS_enable_pir_api="0")  # For threads and processes that start later.
    paddle.set_flags({"FLAGS_enable_pir_api": False})
    paddle.pir_utils._switch_to_old_ir_()
    # 3.3 numbers names within each program, so that two programs would share fc_0.w_0.
    names = paddle.base.unique_name
    paddle.base.Program._name_generator = property(lambda _: names.generator, lambda *_: None)

    def op(
        kind: str,
        x: Tensor,
        y: Tensor | None = None,
        name: str | None = None,
        result: Any = None,
        **attrs: Any,
    ) -> Tensor:
        block = paddle.static.default_main_program().current_block()
        out = block.create_var(name=names.generate(f"{kind}.tmp"), dtype=result or x.dtype)
        inputs = {"X": x} if y is None else {"X": x, "Y": y}
        block.append_op(type=kind, inputs=inputs, outputs={"Out": out}, attrs=attrs)
        return out

    def test(kind: str, x: Tensor, y: Tensor | None = None, name: str | None = None) -> Tensor:
        return op(kind, x, y, result="bool")

    def reduce(
        kind: str,
        x: Tensor,
        axis: Any = None,
        dtype: str | None = None,
        keepdim: bool = False,
        name: str | None = None,
    ) -> Tensor:
        if dtype or (kind == "reduce_sum" and x.dtype == paddle.bool):
            x = paddle.cast(x, dtype or "int64")
        dims = [] if axis is None else np.ravel(axis).tolist()
        return op(kind, x, dim=dims or [0], keep_dim=keepdim, reduce_all=not dims)

    def decide(
        kind: str, x: Tensor, axis: Any = None, keepdim: bool = False, name: str | None = None
    ) -> Tensor:
        return reduce(kind, x, axis, None, keepdim)

    def find(
        kind: str, x: Tensor, axis: Any = None, keepdim: bool = False, name: str | None = None
    ) -> Tensor:
        return op(kind, x, result="int64", axis=axis or 0, keepdims=keepdim, flatten=axis is None)

    def matmul(
        kind: str,
        x: Tensor,
        y: Tensor,
        transpose_x: bool = False,
        transpose_y: bool = False,
        name: str | None = None,
    ) -> Tensor:
        return op("matmul_v2", x, y, trans_x=transpose_x, trans_y=transpose_y)

    def gelu(kind: str, x: Tensor, approximate: bool = False, name: str | None = None) -> Tensor:
        return op(kind, x, approximate=approximate)

    def softplus(
        kind: str, x: Tensor, beta: int = 1, threshold: int = 20, name: str | None = None
    ) -> Tensor:
        return op(kind, x, beta=float(beta), threshold=float(threshold))

    def triangle(kind: str, x: Tensor, diagonal: int = 0, name: str | None = None) -> Tensor:
        return op("tril_triu", x, diagonal=diagonal, lower=kind == "tril")

    def either(usual: Any, build: Any, kind: str) -> Any:
        def call(*args: Any, **kwargs: Any) -> Any:
            if paddle.framework.in_dynamic_or_pir_mode():
                return usual(*args, **kwargs)
            return build(kind, *args, **kwargs)

        return call

    def patch(build: Any, names: str, kind: str = "{}") -> None:
        functional = paddle.nn.functional
        for owner in (paddle, paddle.static.Variable, functional, functional.common):
            for name in set(names.split()) & set(vars(owner)):
                setattr(owner, name, either(getattr(owner, name), build, kind.format(name)))

    patch(op, "abs acos asin bmm ceil cos cosh dot exp expm1 floor log log1p log2 log10")
    patch(op, "round rsqrt sigmoid sign sin sinh sqrt tanh")
    patch(op, "maximum minimum multiply", "elementwise_{:.3}")
    patch(test, "greater_than logical_and logical_not logical_or logical_xor")
    patch(test, "isfinite isinf isnan", "{}_v2")
    patch(reduce, "sum", "reduce_{}")
    patch(decide, "all any", "reduce_{}")
    patch(find, "argmax", "arg_max")
    patch(find, "argmin", "arg_min")
    patch(matmul, "matmul")
    patch(gelu, "gelu")
    patch(softplus, "softplus")
    patch(triangle, "tril triu")
    paddle.tanh.serves_old_ir = True


def extend_old_ir() -> None:
    """After use_old_ir(), mend the layers and functions of 2.x that Paddle 3 left out of it."""
    functional = paddle.nn.functional
    if hasattr(functional.normalize, "serves_old_ir"):
        return

    def normalize(x: Tensor, p: float = 2, axis: int = 1, epsilon: float = 1e-12, **_: Any) -> Any:
        return x / paddle.clip(paddle.norm(x, p, axis, keepdim=True), min=epsilon)

    def logsumexp(x: Tensor, axis: Any = None, keepdim: bool = False, **_: Any) -> Any:
        most = paddle.max(x, axis, keepdim=True).detach()
        total = paddle.log(paddle.sum(paddle.exp(x - most), axis, keepdim=keepdim))
        return total + (most if keepdim else paddle.squeeze(most, axis))

    def expand_as(x: Tensor, y: Tensor, **_: Any) -> Any:
        return x + paddle.zeros_like(y, x.dtype)

    def either(usual: Any, build: Any) -> Any:
        is_served = paddle.framework.in_dynamic_or_pir_mode
        return lambda *args, **kwargs: (usual if is_served() else build)(*args, **kwargs)

    for build in (normalize, logsumexp, expand_as):
        for owner in (paddle, paddle.static.Variable, functional):
            if build.__name__ in vars(owner):
                setattr(owner, build.__name__, either(getattr(owner, build.__name__), build))
    functional.normalize.serves_old_ir = True
    # Paddle's own layers hold these under other names.
    vars(sys.modules["paddle.nn.layer.transformer"].tensor).update(matmul=paddle.matmul)
    paddle.tensor.math.isnan = paddle.isnan
    functional.activation.sigmoid = functional.sigmoid
