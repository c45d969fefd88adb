"""Recurrent layers over LoD sequences, with the parameters that 1.x gave them."""

from __future__ import annotations

from typing import Any

import paddle
from paddle import Tensor


def run_recurrence(helper: Any, inputs: Any, outputs: str, attrs: Any) -> list[Tensor]:
    """Add a layer's operator. Its helper also names the results, as in lstm_0.tmp_0."""
    dtype = inputs["Input"].dtype
    results = {name: helper.create_variable_for_type_inference(dtype) for name in outputs.split()}
    inputs = {name: value for name, value in inputs.items() if value is not None}
    helper.append_op(type=helper.layer_type, inputs=inputs, outputs=results, attrs=attrs)
    return list(results.values())


def dynamic_lstm(
    input: Tensor,
    size: int,
    h_0: Tensor | None = None,
    c_0: Tensor | None = None,
    param_attr: Any = None,
    bias_attr: Any = None,
    use_peepholes: bool = True,
    is_reverse: bool = False,
    gate_activation: str = "sigmoid",
    cell_activation: str = "tanh",
    candidate_activation: str = "tanh",
    dtype: str = "float32",
    name: str | None = None,
) -> Any:
    """The hidden and cell states of an LSTM of width size / 4, given its projected input."""
    helper, width = paddle.common_ops_import.LayerHelper("lstm", name=name), size // 4
    weight = helper.create_parameter(param_attr, [width, 4 * width], dtype)
    bias = helper.create_parameter(bias_attr, [1, (7 if use_peepholes else 4) * width], dtype, True)
    inputs = {"Input": input, "Weight": weight, "Bias": bias, "H0": h_0, "C0": c_0}
    attrs = {
        "use_peepholes": bool(use_peepholes),
        "is_reverse": bool(is_reverse),
        "gate_activation": gate_activation,
        "cell_activation": cell_activation,
        "candidate_activation": candidate_activation,
    }
    return tuple(run_recurrence(helper, inputs, "Hidden Cell BatchGate BatchCellPreAct", attrs)[:2])


def dynamic_gru(
    input: Tensor,
    size: int,
    param_attr: Any = None,
    bias_attr: Any = None,
    is_reverse: bool = False,
    gate_activation: str = "sigmoid",
    candidate_activation: str = "tanh",
    h_0: Tensor | None = None,
    origin_mode: bool = False,
) -> Tensor:
    """The states of a GRU, given its projected input."""
    helper = paddle.common_ops_import.LayerHelper("gru")
    weight = helper.create_parameter(param_attr, [size, 3 * size], input.dtype)
    bias = helper.create_parameter(bias_attr, [1, 3 * size], input.dtype, True)
    inputs = {"Input": input, "Weight": weight, "Bias": bias, "H0": h_0}
    attrs = {
        "is_reverse": bool(is_reverse),
        "origin_mode": bool(origin_mode),
        "gate_activation": gate_activation,
        "activation": candidate_activation,
    }
    outputs = "Hidden BatchGate BatchResetHiddenPrev BatchHidden"
    if size >= 8 or hasattr(paddle, "_C_ops"):
        return run_recurrence(helper, inputs, outputs, attrs)[0]
    # At these sizes, the float32 kernel of 2.0 crashes or gives wrong numbers.
    inputs = {name: paddle.cast(t, "float64") for name, t in inputs.items() if t is not None}
    return paddle.cast(run_recurrence(helper, inputs, outputs, attrs)[0], input.dtype)
