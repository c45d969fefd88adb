"""Inference models in 1.x's layout."""

from __future__ import annotations

import os
from typing import Any

import paddle
from paddle import Tensor


def save_inference_model(
    dirname: str,
    feed_names: Any,
    targets: Any,
    executor: Any,
    program: Any = None,
    model_filename: Any = None,
    params_filename: Any = None,
) -> Any:
    """Save in 1.x's layout: a folder with the program and its variables."""
    program = (program or paddle.static.default_main_program()).clone()
    feed_names = [feed_names] if isinstance(feed_names, str) else feed_names
    block, outputs = program.global_block(), []
    for number, target in enumerate(targets if isinstance(targets, (list, tuple)) else [targets]):
        name = f"save_infer_model/scale_{number}.tmp_0"
        outputs.append(block.create_var(name=name, dtype=target.dtype))
        block.append_op(type="scale", inputs={"X": target.name}, outputs={"Out": name})
    feeds = [block.var(name) for name in feed_names]
    model = paddle.static.serialize_program(feeds, outputs, program=program)
    os.makedirs(dirname, exist_ok=True)
    path = os.path.join(dirname, os.path.basename(model_filename or "__model__"))
    paddle.static.save_to_file(path, model)
    pruned = paddle.static.deserialize_program(model)
    filename = params_filename and os.path.basename(params_filename)
    paddle.static.save_vars(
        executor, dirname, pruned, predicate=paddle.static.io.is_persistable, filename=filename
    )
    return pruned.desc.get_fetch_target_names()


def old_operator(op: Any) -> Tensor | None:
    """The result of a saved operator that is gone or has changed, from today's. Else None."""
    functional, kind = paddle.nn.functional, op.type
    given = {slot: op.block._var_recursive(n) for slot in op.input_names for n in op.input(slot)}
    x, attr = given.get("X"), op.attr
    if kind == "one_hot" and len(given) == 1:
        return functional.one_hot(paddle.squeeze(x, -1), attr("depth"))
    if kind == "fill_zeros_like":
        return paddle.zeros_like(x)
    if kind == "relu6" and op.has_attr("threshold") and attr("threshold") != 6:
        return paddle.clip(x, 0.0, attr("threshold"))
    if kind == "hard_swish" and op.has_attr("scale"):
        return x * paddle.clip(x + attr("offset"), 0.0, attr("threshold")) / attr("scale")
    if kind == "soft_relu":
        return functional.softplus(paddle.clip(x, -attr("threshold"), attr("threshold")))
    if kind == "cos_sim":
        a, b = (paddle.flatten(given[slot], 1) for slot in "XY")
        ab, aa, bb = (paddle.sum(v, 1, keepdim=True) for v in (a * b, a * a, b * b))
        return ab / paddle.sqrt(aa * bb)
    if kind == "pool2d" and attr("pooling_type") == "avg" and attr("ceil_mode"):
        if attr("exclusive") or attr("global_pooling") or attr("adaptive"):
            return None
        # 1.x also counted the part of a window that lies beyond the padding.
        (down, across), (top, left) = attr("strides"), attr("paddings")
        layout = {"data_format": attr("data_format")}
        padded = functional.pad(x, [left, left + across - 1, top, top + down - 1], **layout)
        return functional.avg_pool2d(padded, attr("ksize"), [down, across], **layout)
    if kind == "pad2d" and len(given) == 1:
        top, bottom, left, right = attr("paddings")
        mode = attr("mode").replace("edge", "replicate")
        sizes = [left, right, top, bottom]
        return functional.pad(x, sizes, mode, attr("pad_value"), attr("data_format"))
    return None


def copy_operator(op: Any) -> Tensor | None:
    """Append a saved operator again. If its result has lost the shape [1], return it reshaped."""
    twin = op.block.desc.append_op()
    twin.copy_from(op.desc)
    twin.check_attrs()  # It adds the attributes that are newer than the model.
    if op.type.split("_")[0] not in ("mean", "reduce", "accuracy") or op.type == "mean_iou":
        return None
    out = op.block._var_recursive(op.output_arg_names[0])
    if out.shape != (1,):
        return None
    scalar = op.block.create_var(name=f"{out.name}.scalar", dtype=out.dtype, shape=[1])
    twin._rename_output(out.name, scalar.name)
    return paddle.reshape(scalar, [1])


def with_todays_operators(program: Any) -> Any:
    """A saved program as today's Paddle can run it. Raises if an operator has no successor."""
    if not hasattr(paddle, "base"):
        return program  # 2.0 has all the old ones.
    known, missing = set(paddle.framework.core.get_all_op_names()), set()
    with paddle.static.program_guard(program), paddle.utils.unique_name.guard("loaded_"):
        for block in program.blocks:
            program.current_block_idx, ops = block.idx, list(block.ops)
            for op in ops:
                result = old_operator(op)
                if result is None and op.type not in known:
                    missing.add(op.type)
                elif result is None:
                    result = copy_operator(op)
                if result is not None:
                    names = op.output("Out") if "Out" in op.output_names else op.output_arg_names
                    paddle.assign(result, block._var_recursive(names[0]))
            block.desc._remove_op(0, len(ops))
            for var in block.desc.all_vars():  # In 1.x a loaded weight was no parameter.
                var.clear_is_parameter()
                var.clear_stop_gradient()
    if missing:
        raise RuntimeError(
            f"This Paddle lacks the saved operators {', '.join(sorted(missing))}. Build the "
            "network with the migrated code, and load its weights from the same folder."
        )
    return paddle.static.deserialize_program(program.desc.serialize_to_string())


def load_inference_model(
    dirname: str, executor: Any, model_filename: Any = None, params_filename: Any = None
) -> Any:
    """Load from 1.x's layout: a folder with the program and its variables."""
    if not os.path.isdir(dirname):
        raise ValueError(f"There is no folder {dirname}.")
    path = os.path.join(dirname, os.path.basename(model_filename or "__model__"))
    program = paddle.static.deserialize_program(paddle.static.load_from_file(path))
    program = with_todays_operators(program)
    filename = params_filename and os.path.basename(params_filename)
    paddle.static.load_vars(
        executor, dirname, program, predicate=paddle.static.io.is_persistable, filename=filename
    )
    targets = [program.global_block().var(name) for name in program.desc.get_fetch_target_names()]
    return [program, program.desc.get_feed_target_names(), targets]
