"""Clipping sparse gradients by value, which Paddle's operator fails on from 2.6."""

from __future__ import annotations

from typing import Any

import paddle
from paddle import Tensor

from .optimizers import as_dense, has_rows


class SparseClipByValue(paddle.nn.ClipGradByValue):
    """ClipGradByValue, which in a static graph also takes a sparse gradient and keeps it so."""

    def _static_clip(self, params_grads: Any) -> Any:
        clip_dense, clipped = super()._static_clip, []
        for param, grad in (pair for pair in params_grads if pair[1] is not None):
            if has_rows(grad) and getattr(param, "need_clip", True):
                with param.block.program._optimized_guard([param, grad]):
                    clipped.append((param, self.clip_rows(param, grad)))
            else:
                clipped += clip_dense([(param, grad)])
        return clipped

    def clip_rows(self, param: Tensor, grad: Tensor) -> Tensor:
        """Clip the rows that were looked up. The gradient of a lookup makes them sparse again."""
        block, like = grad.block, {"type": grad.type, "dtype": grad.dtype, "shape": grad.shape}
        ones, out = block.create_var(**like), block.create_var(**like)
        attrs = {"scale": 0.0, "bias": 1.0}
        block.append_op(type="scale", inputs={"X": grad}, outputs={"Out": ones}, attrs=attrs)
        ids = paddle.reshape(paddle.nonzero(as_dense(ones, param)[:, 0]), [-1])
        rows = paddle.clip(paddle.gather(as_dense(grad, param), ids), self.min, self.max)
        lookup = block.desc.append_op()
        lookup.set_type("lookup_table_v2_grad")
        for slot, given in {"W": param, "Ids": ids, "Out@GRAD": rows}.items():
            lookup.set_input(slot, [given.name])
        lookup.set_output("W@GRAD", [out.name])
        role = int(block.program._op_role)
        for name, value in {"is_sparse": True, "op_role": role}.items():
            lookup._set_attr(name, value)
        lookup._set_int64_attr("padding_idx", -1)
        block._sync_with_cpp()
        return out
