"""Recurrent cells with 1.x's weights: one matrix for the input and the state together."""

from __future__ import annotations

import copy
from typing import Any

import paddle
from paddle import Tensor

from .loops import use_old_loops
from .nesting import flatten_nested
from .operators import parameter_maker
from .tensors import mask_of_lengths, size_along


def gru_step(
    input: Tensor,
    hidden: Tensor,
    size: int,
    param_attr: Any = None,
    bias_attr: Any = None,
    activation: str = "tanh",
    gate_activation: str = "sigmoid",
    origin_mode: bool = False,
) -> Any:
    """One step of a GRU on a projected input. As in 1.x, it always uses tanh and sigmoid."""
    n, make = size // 3, parameter_maker("gru_unit")
    weight = make(param_attr, [n, 3 * n], input.dtype)
    bias = make(bias_attr, [1, 3 * n], input.dtype, is_bias=True)
    x = input if bias is None else input + bias
    # The weight holds two matrices one after the other, and not side by side.
    for_gates, for_state = paddle.split(paddle.flatten(weight), [2 * n * n, n * n])
    gates = x[:, : 2 * n] + paddle.matmul(hidden, paddle.reshape(for_gates, [n, 2 * n]))
    update, reset = paddle.split(paddle.nn.functional.sigmoid(gates), 2, axis=1)
    kept = reset * hidden
    state = paddle.tanh(x[:, 2 * n :] + paddle.matmul(kept, paddle.reshape(for_state, [n, n])))
    old, new = (state, hidden) if origin_mode else (hidden, state)
    return old + update * (new - old), kept, paddle.concat([update, reset, state], axis=1)


def lstm_step(
    x_t: Tensor,
    hidden_t_prev: Tensor,
    cell_t_prev: Tensor,
    forget_bias: float = 0.0,
    param_attr: Any = None,
    bias_attr: Any = None,
    name: str | None = None,
) -> Any:
    """One step of an LSTM whose gates are in the order input, forget, output, cell."""
    joined, sigmoid = paddle.concat([x_t, hidden_t_prev], axis=1), paddle.nn.functional.sigmoid
    gates = paddle.static.nn.fc(joined, 4 * cell_t_prev.shape[1], 1, param_attr, bias_attr)
    i, f, o, g = paddle.split(gates, 4, axis=1)
    cell = sigmoid(f + forget_bias) * cell_t_prev + sigmoid(i) * paddle.tanh(g)
    return sigmoid(o) * paddle.tanh(cell), cell


def with_suffix(attr: Any, suffix: str) -> Any:
    """A copy of a named ParamAttr with a longer name. Any other stays as it is."""
    if getattr(attr, "name", None) is None:
        return attr
    attr = copy.copy(attr)
    attr.name += suffix
    return attr


class JoinedGRUUnit(paddle.nn.Layer):
    """A GRU step that resets the state before its weights. The first call makes the parameters."""

    def __init__(
        self,
        name_scope: str,
        hidden_size: int,
        param_attr: Any = None,
        bias_attr: Any = None,
        gate_activation: Any = None,
        activation: Any = None,
        dtype: str = "float32",
    ) -> None:
        super().__init__(name_scope + "/BasicGRUUnit", dtype)
        self.size, self.attrs = hidden_size, (param_attr, bias_attr)
        self.gate = gate_activation or paddle.nn.functional.sigmoid
        self.act = activation or paddle.tanh

    def forward(self, input: Tensor, pre_hidden: Tensor) -> Tensor:
        if not hasattr(self, "_gate_weight"):
            kinds = zip(("weight", "bias"), self.attrs, ([input.shape[-1] + self.size], []))
            for kind, attr, rows in kinds:
                for part, width in (("_gate", 2 * self.size), ("_candidate", self.size)):
                    shape, named = [*rows, width], with_suffix(attr, part)
                    made = self.create_parameter(shape, named, self._dtype, is_bias=not rows)
                    setattr(self, f"{part}_{kind}", made)
        gates = paddle.matmul(paddle.concat([input, pre_hidden], 1), self._gate_weight)
        reset, update = paddle.split(self.gate(gates + self._gate_bias), 2, axis=1)
        state = paddle.matmul(paddle.concat([input, reset * pre_hidden], 1), self._candidate_weight)
        return update * pre_hidden + (1 - update) * self.act(state + self._candidate_bias)


class JoinedLSTMUnit(paddle.nn.Layer):
    """An LSTM step, always with tanh and sigmoid. The first call makes the parameters."""

    def __init__(
        self,
        name_scope: str,
        hidden_size: int,
        param_attr: Any = None,
        bias_attr: Any = None,
        gate_activation: Any = None,
        activation: Any = None,
        forget_bias: float = 1.0,
        dtype: str = "float32",
    ) -> None:
        super().__init__(name_scope + "/BasicLSTMUnit", dtype)
        self.size, self.attrs, self.forget_bias = hidden_size, (param_attr, bias_attr), forget_bias

    def forward(self, input: Tensor, pre_hidden: Tensor, pre_cell: Tensor) -> Any:
        if not hasattr(self, "_weight"):
            shape = [input.shape[-1] + self.size, 4 * self.size]
            self._weight = self.create_parameter(shape, self.attrs[0], self._dtype)
            self._bias = self.create_parameter(shape[1:], self.attrs[1], self._dtype, is_bias=True)
        gates = paddle.matmul(paddle.concat([input, pre_hidden], 1), self._weight) + self._bias
        i, g, f, o = paddle.split(gates, 4, axis=1)
        sigmoid = paddle.nn.functional.sigmoid
        cell = pre_cell * sigmoid(f + self.forget_bias) + sigmoid(i) * paddle.tanh(g)
        return paddle.tanh(cell) * sigmoid(o), cell


class PlainCell:
    """A cell for paddle.nn.RNN that is no Layer, and whose step is its method `call`."""

    def call(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError

    def __call__(self, inputs: Any, states: Any, **kwargs: Any) -> Any:
        return self.call(inputs, states, **kwargs)

    def get_initial_states(
        self,
        batch_ref: Any,
        shape: Any = None,
        dtype: Any = "float32",
        init_value: float = 0,
        batch_dim_idx: int = 0,
    ) -> Any:
        batch = size_along(flatten_nested(batch_ref)[0], batch_dim_idx)
        dtype = dtype or getattr(self, "state_dtype", "float32")

        def filled(shape: Any) -> Any:
            if not isinstance(shape[0], int):
                return type(shape)(map(filled, shape))
            return paddle.full([batch, *shape[shape[0] == -1 :]], init_value, dtype)

        cell: Any = self
        return filled(cell.state_shape if shape is None else shape)


class JoinedGRUCell(PlainCell):
    """JoinedGRUUnit as a cell."""

    def __init__(
        self,
        hidden_size: int,
        param_attr: Any = None,
        bias_attr: Any = None,
        gate_activation: Any = None,
        activation: Any = None,
        dtype: str = "float32",
        name: str = "GRUCell",
    ) -> None:
        options = param_attr, bias_attr, gate_activation, activation, dtype
        self.hidden_size, self.gru_unit = hidden_size, JoinedGRUUnit(name, hidden_size, *options)

    @property
    def state_shape(self) -> Any:
        return [self.hidden_size]

    def call(self, inputs: Tensor, states: Tensor) -> Any:
        hidden = self.gru_unit(inputs, states)
        return hidden, hidden


class JoinedLSTMCell(PlainCell):
    """JoinedLSTMUnit as a cell."""

    def __init__(
        self,
        hidden_size: int,
        param_attr: Any = None,
        bias_attr: Any = None,
        gate_activation: Any = None,
        activation: Any = None,
        forget_bias: float = 1.0,
        dtype: str = "float32",
        name: str = "LSTMCell",
    ) -> None:
        options = param_attr, bias_attr, gate_activation, activation, forget_bias, dtype
        self.hidden_size, self.lstm_unit = hidden_size, JoinedLSTMUnit(name, hidden_size, *options)

    @property
    def state_shape(self) -> Any:
        return [[self.hidden_size], [self.hidden_size]]

    def call(self, inputs: Tensor, states: Any) -> Any:
        hidden, cell = self.lstm_unit(inputs, *states)
        return hidden, [hidden, cell]


def run_cell(
    cell: Any,
    inputs: Tensor,
    initial_states: Any = None,
    sequence_length: Tensor | None = None,
    time_major: bool = False,
    is_reverse: bool = False,
    **kwargs: Any,
) -> Any:
    """A cell's outputs at every step, and its last states."""
    use_old_loops()
    loop = paddle.nn.RNN(cell, is_reverse, time_major)
    return loop(inputs, initial_states, sequence_length, **kwargs)


class HoldingCell(PlainCell):
    """Runs a unit, but keeps its states where the input's last column is 0."""

    def __init__(self, unit: Any) -> None:
        self.unit = unit

    def call(self, inputs: Tensor, states: Any) -> Any:
        x, live = paddle.split(inputs, [inputs.shape[-1] - 1, 1], axis=1)
        news = flatten_nested(self.unit(x, *states))
        states = [new * live + old * (1 - live) for new, old in zip(news, states)]
        return states[0], states


def run_stacks(
    stacks: Any, x: Tensor, starts: Any, lengths: Any, batch_first: bool, dropout: Any, mode: str
) -> Any:
    """Run a stack of units forwards, and any second one backwards. The two do not mix."""
    x = x if batch_first else paddle.transpose(x, [1, 0, 2])
    live = paddle.ones_like(x[:, :, :1])
    if lengths is not None:
        live = live * paddle.unsqueeze(mask_of_lengths(lengths, size_along(x, 1), x.dtype), 2)
    outputs, lasts = [], {}
    for direction, units in enumerate(stacks):
        out = x
        for layer, unit in enumerate(units):
            cell, place = HoldingCell(unit), layer * len(stacks) + direction
            shape = [len(units) * len(stacks), -1, unit.size]
            states = cell.get_initial_states(x, [[unit.size]] * len(starts), x.dtype)
            if starts[0] is not None:
                states = [paddle.reshape(start, shape)[place] for start in starts]
            joined = paddle.concat([out, live], axis=2)
            out, lasts[place] = run_cell(cell, joined, states, is_reverse=bool(direction))
            out = paddle.nn.functional.dropout(out, dropout, mode=mode) if dropout else out
        outputs.append(out)
    out = paddle.concat(outputs, axis=2)
    states = zip(*(lasts[place] for place in sorted(lasts)))
    out = out if batch_first else paddle.transpose(out, [1, 0, 2])
    return (out, *(paddle.stack(list(each)) for each in states))


def stacked_gru(
    input: Tensor,
    init_hidden: Tensor | None,
    hidden_size: int,
    num_layers: int = 1,
    sequence_length: Tensor | None = None,
    dropout_prob: float = 0.0,
    bidirectional: bool = False,
    batch_first: bool = True,
    param_attr: Any = None,
    bias_attr: Any = None,
    gate_activation: Any = None,
    activation: Any = None,
    dtype: str = "float32",
    name: str = "basic_gru",
) -> Any:
    """Layers of JoinedGRUUnit over a padded batch: the outputs, and the last states."""

    def unit(way: str, scope: str, i: int) -> Any:
        attrs = with_suffix(param_attr, f"_{way}_w_{i}"), with_suffix(bias_attr, f"_{way}_b_{i}")
        scope = f"{name}{scope}_layers_{i}"
        return JoinedGRUUnit(scope, hidden_size, *attrs, gate_activation, activation, dtype)

    ways = [("fw", ""), ("bw", "_reverse")][: 1 + bool(bidirectional)]
    stacks = [[unit(*way, i) for i in range(num_layers)] for way in ways]
    options = sequence_length, batch_first, dropout_prob, "downscale_in_infer"
    return run_stacks(stacks, input, [init_hidden], *options)


def stacked_lstm(
    input: Tensor,
    init_hidden: Tensor | None,
    init_cell: Tensor | None,
    hidden_size: int,
    num_layers: int = 1,
    sequence_length: Tensor | None = None,
    dropout_prob: float = 0.0,
    bidirectional: bool = False,
    batch_first: bool = True,
    param_attr: Any = None,
    bias_attr: Any = None,
    gate_activation: Any = None,
    activation: Any = None,
    forget_bias: float = 1.0,
    dtype: str = "float32",
    name: str = "basic_lstm",
) -> Any:
    """Layers of JoinedLSTMUnit over a padded batch: the outputs, the last states and cells."""

    def unit(way: str, scope: str, i: int) -> Any:
        weight = with_suffix(param_attr, f"_{way}_w_{i}")
        bias = with_suffix(bias_attr, f"_{way}_b_{i}")
        # In 1.x, the backward layers' biases took param_attr unless bias_attr had a name.
        bias = param_attr if scope and bias is bias_attr else bias
        scope = f"{name}{scope}_layers_{i}"
        return JoinedLSTMUnit(scope, hidden_size, weight, bias, None, None, forget_bias, dtype)

    ways = [("fw", ""), ("bw", "_reverse")][: 1 + bool(bidirectional)]
    stacks = [[unit(*way, i) for i in range(num_layers)] for way in ways]
    options = sequence_length, batch_first, dropout_prob, "upscale_in_train"
    return run_stacks(stacks, input, [init_hidden, init_cell], *options)
