"""The operators that the probe adds to a static program, in the old IR and in the new one."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..patching import find
from ..randomness import draws
from .homes import core, is_new_ir

# A dropout that was switched off carries its rate, times this, as its seed. Clones keep that.
RATE_AS_SEED = 1e6
_POOL = 65521


def tap(parameter: Any, gradient: Any, number: int, whole: bool) -> tuple[Any, bool] | None:
    """What to fetch for the gradient as it is now, and whether that is all of it.

    Otherwise it is the squared norm. Fetching the gradient itself would not do: clips and weight
    decay overwrite it in place.
    """
    if is_new_ir(gradient):
        paddle = find("paddle")
        with paddle.static.program_guard(gradient.block.program):
            if gradient.is_selected_row_type():
                merged = paddle.nn.clip.merge_selected_rows(gradient)
                gradient = paddle.nn.clip.get_tensor_from_selected_rows(merged)
            elif whole:
                return paddle.scale(gradient, 1.0), True
            return paddle.sum(paddle.square(gradient), dtype="float64"), False
    program = gradient.block.program
    block = program.current_block()
    if block.idx != 0:
        return None
    kinds = core("core.VarDesc.VarType")

    def append(operator: str, source: Any, attrs: Any = None, **kind: Any) -> Any:
        # Not persistable, or the script's checkpoints would have to hold it.
        name = f"paddle_migrate_{number}_{operator}"
        result = block.create_var(name=name, stop_gradient=True, **{"dtype": source.dtype, **kind})
        block.append_op(type=operator, inputs={"X": source}, outputs={"Out": result}, attrs=attrs)
        return result

    # In the optimizer's role, a tap follows the all-reduce, and clone(for_test=True) drops it.
    with program._optimized_guard([parameter, gradient]):
        dense = gradient
        if gradient.type == kinds.SELECTED_ROWS:
            merged = append("merge_selected_rows", gradient, type=kinds.SELECTED_ROWS)
            dense = append("get_tensor_from_selected_rows", merged)
        elif whole:
            return append("scale", gradient, {"scale": 1.0}).name, True
        # Summed in float32, the squares of a large table are off in the fourth digit.
        types = {"in_dtype": gradient.dtype, "out_dtype": kinds.FP64}
        squares = append("cast", append("square", dense), types, dtype=kinds.FP64)
        everything = {"dim": [0], "keep_dim": False, "reduce_all": True}
        return append("reduce_sum", squares, everything).name, False


def idle_dropout(x: Any, rate: float, is_on: bool) -> Any:
    """A dropout that drops nothing. It stays an operator, so that a clone can switch its mode."""
    seed, mode = round(rate * RATE_AS_SEED), "upscale_in_train"
    if is_new_ir(x):
        result = find("paddle._C_ops").dropout(x, None, 0.0, not is_on, mode, seed, False)
        return result[0] if isinstance(result, (list, tuple)) else result
    helper = core("layer_helper.LayerHelper")("dropout")
    out, mask = (helper.create_variable_for_type_inference(kind) for kind in (x.dtype, "uint8"))
    mask.stop_gradient = True
    attrs = {"dropout_prob": 0.0, "is_test": not is_on, "seed": seed, "fix_seed": False}
    helper.append_op(
        type="dropout",
        inputs={"X": [x]},
        outputs={"Out": [out], "Mask": [mask]},
        attrs={**attrs, "dropout_implementation": mode},
    )
    return out


def shared_draws(like: Any, family: str, number: int) -> Any:
    """Standard draws of its shape, which may not be known yet. Every step gets the same ones."""
    ops = find("paddle.fluid.layers") if find("paddle.fluid.layers.gather") else find("paddle")
    remainder = getattr(ops, "elementwise_mod", None) or ops.mod
    zeros = ops.cast(like * 0.0, "float32")
    places = ops.cast(ops.cumsum(ops.reshape(zeros, [-1]) + 1.0), "int32")
    size = ops.assign(np.array([_POOL], "int32"))
    pool = ops.assign(draws(family, _POOL, number).astype("float32"))
    picked = ops.reshape(ops.gather(pool, remainder(places, size)), ops.shape(like))
    picked.stop_gradient = True
    result = ops.cast(zeros + picked, like.dtype)
    result.stop_gradient = True
    return result
