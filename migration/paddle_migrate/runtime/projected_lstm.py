"""An LSTM with a projection over LoD sequences. Its operator is gone, so a loop computes it."""

from __future__ import annotations

from typing import Any

import paddle
from paddle import Tensor

from .layers import activate
from .maths import without_gradient
from .sequence_steps import sequence_reverse
from .stepping import SequenceRNN


def dynamic_lstmp(
    input: Tensor,
    size: int,
    proj_size: int,
    param_attr: Any = None,
    bias_attr: Any = None,
    use_peepholes: bool = True,
    is_reverse: bool = False,
    gate_activation: str = "sigmoid",
    cell_activation: str = "tanh",
    candidate_activation: str = "tanh",
    proj_activation: str = "tanh",
    dtype: str = "float32",
    name: str | None = None,
    h_0: Tensor | None = None,
    c_0: Tensor | None = None,
    cell_clip: Any = None,
    proj_clip: Any = None,
) -> Any:
    """The projected states and the cell states, with the parameters that 1.x made."""
    make = paddle.common_ops_import.LayerHelper("lstmp", name=name).create_parameter
    width, proj_size = int(size) // 4, int(proj_size)
    cell_clip, proj_clip = float(cell_clip or 0), float(proj_clip or 0)
    weight = make(param_attr, [proj_size, 4 * width], dtype)
    projection = make(param_attr, [width, proj_size], dtype)
    bias = make(bias_attr, [1, (7 if use_peepholes else 4) * width], dtype, True)
    peepholes = paddle.split(bias[:, 4 * width :], 3, 1) if use_peepholes else [0.0] * 3
    given = paddle.add(sequence_reverse(input) if is_reverse else input, bias[:, : 4 * width])

    def apply(act: str, x: Tensor) -> Tensor:
        return x if act == "identity" else activate(x, act)

    rnn = SequenceRNN()
    with rnn.block():
        step = rnn.step_input(given)
        last = rnn.memory(h_0, [proj_size], need_reorder=True, dtype=dtype)
        last_cell = rnn.memory(c_0, [width], need_reorder=True, dtype=dtype)
        new, entry, forget, out = paddle.split(step + paddle.matmul(last, weight), 4, 1)
        entry = apply(gate_activation, entry + last_cell * peepholes[0])
        forget = apply(gate_activation, forget + last_cell * peepholes[1])
        cell = apply(candidate_activation, new) * entry + last_cell * forget
        cell = paddle.clip(cell, -cell_clip, cell_clip) if cell_clip else cell
        hidden = apply(gate_activation, out + cell * peepholes[2]) * apply(cell_activation, cell)
        # For any proj_activation but identity, 1.x applied the cell's.
        state = paddle.matmul(hidden, projection)
        state = state if proj_activation == "identity" else apply(cell_activation, state)
        state = paddle.clip(state, -proj_clip, proj_clip) if proj_clip else state
        rnn.update_memory(last, state)
        rnn.update_memory(last_cell, cell)
        rnn.output(state, cell)
    states, cells = map(sequence_reverse, rnn()) if is_reverse else rnn()
    return states, without_gradient(cells)
