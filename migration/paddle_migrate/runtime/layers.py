"""Layers, and the activations that they took by name."""

from __future__ import annotations

import types
from typing import Any

import paddle
from paddle import Tensor

from .naming import known_as


def leaky_relu_1x(x: Tensor, alpha: float = 0.02) -> Tensor:
    """leaky_relu with 1.x's gradient at exactly 0, which is alpha. Today's is 1."""
    positive = paddle.nn.functional.relu(x)
    return positive + (x - positive) * alpha


def activate(x: Tensor, act: str | None) -> Tensor:
    """The activation that 1.x's layers took by name."""
    if not act:
        return x
    # Today's name, and the operator's old constants.
    renamed: Any = {
        "hard_sigmoid": ("hardsigmoid", 0.2),
        "hard_swish": ("hardswish",),
        "tanh_shrink": ("tanhshrink",),
        "logsigmoid": ("log_sigmoid",),
        "brelu": ("hardtanh", 0.0, 24.0),
    }
    name, *constants = renamed.get(act, (act,))
    if act == "soft_relu":
        name, x = "softplus", paddle.clip(x, -40.0, 40.0)
    if act == "leaky_relu":
        return leaky_relu_1x(x)
    if act == "hard_shrink":
        return paddle.where(paddle.abs(x) > 0.5, x, paddle.zeros_like(x))
    if act == "mish":
        return x * paddle.tanh(paddle.nn.functional.softplus(x))
    return (getattr(paddle.nn.functional, name, None) or getattr(paddle, name))(x, *constants)


def with_act(layer: Any, act: str) -> Any:
    """Apply an activation to whatever the layer returns, as 1.x's `act=` did."""

    def forward(self: Any, input: Tensor, *others: Any, **named: Any) -> Tensor:
        return activate(type(self).forward(self, input, *others, **named), act)

    layer.forward = types.MethodType(forward, layer)
    return layer


def layer_of_dtype(build: Any, *args: Any, dtype: Any, **kwargs: Any) -> Any:
    """A layer whose parameters have this dtype. Today's layers take the default one."""
    usual = paddle.get_default_dtype()
    paddle.set_default_dtype(dtype)
    try:
        return build(*args, **kwargs)
    finally:
        paddle.set_default_dtype(usual)


@known_as("Embedding")
class PaddedEmbedding(paddle.nn.Embedding):
    """Gives zeros for padding_idx, but does not overwrite that row of the weight with them."""

    def __init__(
        self, *size: Any, padding_idx: Any = None, sparse: bool = False, weight_attr: Any = None
    ) -> None:
        super().__init__(*size, weight_attr=weight_attr)
        self.padding_idx, self.sparse = padding_idx, sparse

    def forward(self, x: Tensor) -> Tensor:
        return paddle.nn.functional.embedding(x, self.weight, self.padding_idx, sparse=self.sparse)


class ShapedPReLU(paddle.nn.Layer):
    """A PReLU whose slopes start at 1 and have the shape that they had in 1.x."""

    def __init__(
        self, mode: str, channel: Any = None, input_shape: Any = None, param_attr: Any = None
    ) -> None:
        super().__init__("prelu")
        shape = [1, channel, 1, 1] if mode == "channel" else [1]
        if mode == "element":
            shape += input_shape[1:]
        ones = paddle.nn.initializer.Constant(1.0)
        self.weight = self.create_parameter(shape, param_attr, default_initializer=ones)

    def forward(self, x: Tensor) -> Tensor:
        slope = paddle.reshape(self.weight, (list(self.weight.shape) + [1] * 4)[: len(x.shape)])
        return paddle.where(x > 0, x, x * slope)


@known_as("GRUUnit")
class GRUStep(paddle.nn.Layer):
    """One step of a GRU on an input that is already projected, with 1.x's layout of weights."""

    def __init__(
        self,
        size: Any,
        param_attr: Any = None,
        bias_attr: Any = None,
        act: str = "tanh",
        gate_act: str = "sigmoid",
    ) -> None:
        super().__init__()
        self.weight = self.create_parameter([size // 3, size], param_attr)
        self.bias = self.create_parameter([1, size], bias_attr, is_bias=True)
        self.act, self.gate_act = (None if a == "identity" else a for a in (act, gate_act))

    def forward(self, input: Tensor, hidden: Tensor) -> Any:
        n = self.weight.shape[0]
        x = input if self.bias is None else input + self.bias
        # The weight holds two matrices one after the other, and not side by side.
        for_gates, for_state = paddle.split(self.weight.flatten(), [2 * n * n, n * n])
        gates = x[:, : 2 * n] + paddle.matmul(hidden, for_gates.reshape([n, 2 * n]))
        update, reset = paddle.split(activate(gates, self.gate_act), 2, axis=1)
        kept = reset * hidden
        state = activate(x[:, 2 * n :] + paddle.matmul(kept, for_state.reshape([n, n])), self.act)
        gates = paddle.concat([update, reset, state], axis=1)
        return hidden + update * (state - hidden), kept.detach(), gates.detach()


def dropout_is_on(is_test: bool = False) -> bool:
    """In dygraph mode 1.x ignored is_test: the last eval() or no_grad switched dropout off."""
    if not paddle.in_dynamic_mode():
        return not is_test
    tracer = paddle.framework.io._dygraph_tracer()
    return tracer._train_mode and tracer._has_grad


def bare_group_norm(
    groups: int,
    channels: int,
    epsilon: float = 1e-5,
    weight_attr: Any = None,
    bias_attr: Any = None,
) -> Any:
    """A GroupNorm that has a weight or a bias only if it is given an attr for it."""
    attrs = {"weight_attr": weight_attr, "bias_attr": bias_attr}
    layer = paddle.nn.GroupNorm(groups, channels, epsilon, **attrs)
    follow_attrs(layer, weight=weight_attr, bias=bias_attr)
    return layer


def follow_attrs(layer: Any, **attrs: Any) -> None:
    """A GroupNorm ignores `trainable`, and makes a parameter that has no attr."""
    for name, attr in attrs.items():
        if attr:
            getattr(layer, name).stop_gradient = not getattr(attr, "trainable", True)
        else:
            setattr(layer, name, None)


@known_as("InstanceNorm")
class AnyRankInstanceNorm(paddle.nn.InstanceNorm2D):
    """An InstanceNorm2D that also takes sequences and volumes."""

    def forward(self, x: Tensor) -> Tensor:
        planes = paddle.reshape(x, [0, 0, -1, 1])
        return paddle.reshape(super().forward(planes), x.shape)


def local_response(
    input: Tensor, n: int = 5, k: float = 1.0, alpha: float = 1e-4, beta: float = 0.75
) -> Tensor:
    """Local response normalisation, for a batch of any size."""
    squares = paddle.nn.functional.pad(input * input, [0, 0, n // 2, n // 2, 0, 0, 0, 0])
    total = paddle.add_n([squares[:, i : i + input.shape[1]] for i in range(n)])
    return input / paddle.pow(total * alpha + k, beta)


def channel_affine(x: Tensor, scale: Tensor, bias: Tensor, data_layout: str = "NCHW") -> Tensor:
    """Scale and shift each channel."""
    shape = [-1] + [1] * (len(x.shape) - 2 if data_layout == "NCHW" else 0)
    return x * paddle.reshape(scale, shape) + paddle.reshape(bias, shape)


def truncated_normal_init(mean: float = 0.0, std: float = 1.0) -> Any:
    """Cut off at two standard deviations. Paddle 3 cuts off at -2 and 2 unless it is told."""
    if std == 0:  # Paddle 3 would give NaN.
        return paddle.nn.initializer.Constant(mean)
    std = abs(std)
    return paddle.nn.initializer.TruncatedNormal(mean, std, a=mean - 2 * std, b=mean + 2 * std)


def xavier_init(uniform: bool = True, fan_in: Any = None, fan_out: Any = None) -> Any:
    """Xavier, where a fan may be 0. Paddle 3 would then fill the parameter with zeros."""
    kind = paddle.nn.initializer.XavierUniform if uniform else paddle.nn.initializer.XavierNormal
    return kind(*(1e-9 if fan == 0 else fan for fan in (fan_in, fan_out)))
