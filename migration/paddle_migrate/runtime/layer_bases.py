"""Layers with 1.x's arguments and attributes, for the classes that derive from them."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from .images import pool_by_type
from .layers import GRUStep, activate, follow_attrs, layer_of_dtype


def under_old_name(cls: Any) -> Any:
    """A layer's parameters are named after its class, so leave the prefix out of that name."""
    cls.__name__ = cls.__name__[len("Fluid") :]
    return cls


def keep_arguments(given: Any) -> None:
    """Store a layer's arguments as 1.x did, each with an underscore in front."""
    layer = given["self"]
    for name in set(given) - {"self", "__class__"}:
        if name in ("act", "dtype") or not hasattr(layer, "_" + name):
            setattr(layer, "_" + name, given[name])


def convolution_options(given: Any, dims: int) -> Any:
    """The keywords of today's convolution layers, from the arguments of 1.x's."""
    sizes = ("stride", "padding", "dilation")
    options = {name: np.broadcast_to(given[name], dims).tolist() for name in sizes}
    options.update(in_channels=given["num_channels"], out_channels=given["num_filters"])
    options.update(kernel_size=given["filter_size"], groups=given["groups"] or 1)
    options.update(weight_attr=given["param_attr"], bias_attr=given["bias_attr"])
    return options


@under_old_name
class FluidLinear(paddle.nn.Linear):
    """A Linear that takes 1.x's arguments."""

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        param_attr: Any = None,
        bias_attr: Any = None,
        act: Any = None,
        dtype: Any = "float32",
    ) -> None:
        layer_of_dtype(super().__init__, input_dim, output_dim, param_attr, bias_attr, dtype=dtype)
        keep_arguments(locals())

    def forward(self, input: Tensor) -> Tensor:
        return activate(super().forward(input), self._act)


@under_old_name
class FluidConv2D(paddle.nn.Conv2D):
    """A Conv2D that takes 1.x's arguments."""

    def __init__(
        self,
        num_channels: int,
        num_filters: int,
        filter_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: Any = None,
        param_attr: Any = None,
        bias_attr: Any = None,
        use_cudnn: bool = True,
        act: Any = None,
        dtype: Any = "float32",
    ) -> None:
        layer_of_dtype(super().__init__, dtype=dtype, **convolution_options(locals(), 2))
        keep_arguments(locals())

    def forward(self, input: Tensor) -> Tensor:
        # Only 1.x's attributes, since a subclass may set them itself and skip this __init__.
        options = self._stride, self._padding, self._dilation, self._groups or 1
        out = paddle.nn.functional.conv2d(input, self.weight, self.bias, *options)
        return activate(out, self._act)


@under_old_name
class FluidConv3D(paddle.nn.Conv3D):
    """A Conv3D that takes 1.x's arguments."""

    def __init__(
        self,
        num_channels: int,
        num_filters: int,
        filter_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: Any = None,
        param_attr: Any = None,
        bias_attr: Any = None,
        use_cudnn: bool = True,
        act: Any = None,
        dtype: Any = "float32",
    ) -> None:
        layer_of_dtype(super().__init__, dtype=dtype, **convolution_options(locals(), 3))
        keep_arguments(locals())

    def forward(self, input: Tensor) -> Tensor:
        return activate(super().forward(input), self._act)


@under_old_name
class FluidConv2DTranspose(paddle.nn.Conv2DTranspose):
    """A Conv2DTranspose that takes 1.x's arguments."""

    def __init__(
        self,
        num_channels: int,
        num_filters: int,
        filter_size: Any,
        output_size: Any = None,
        padding: Any = 0,
        stride: Any = 1,
        dilation: Any = 1,
        groups: Any = None,
        param_attr: Any = None,
        bias_attr: Any = None,
        use_cudnn: bool = True,
        act: Any = None,
        dtype: Any = "float32",
    ) -> None:
        layer_of_dtype(super().__init__, dtype=dtype, **convolution_options(locals(), 2))
        keep_arguments(locals())
        self._filter_size = self._kernel_size

    def forward(self, input: Tensor) -> Tensor:
        return activate(super().forward(input, self._output_size), self._act)


@under_old_name
class FluidConv3DTranspose(paddle.nn.Conv3DTranspose):
    """A Conv3DTranspose that takes 1.x's arguments, and adds its bias only if that has an attr."""

    def __init__(
        self,
        num_channels: int,
        num_filters: int,
        filter_size: Any,
        padding: Any = 0,
        stride: Any = 1,
        dilation: Any = 1,
        groups: Any = None,
        param_attr: Any = None,
        bias_attr: Any = None,
        use_cudnn: bool = True,
        act: Any = None,
        dtype: Any = "float32",
    ) -> None:
        layer_of_dtype(super().__init__, dtype=dtype, **convolution_options(locals(), 3))
        keep_arguments(locals())

    def forward(self, input: Tensor) -> Tensor:
        options = {name: getattr(self, "_" + name) for name in ("stride", "padding", "dilation")}
        options.update(groups=self._groups, bias=self.bias if self._bias_attr else None)
        out = paddle.nn.functional.conv3d_transpose(input, self.weight, **options)
        return activate(out, self._act)


@under_old_name
class FluidEmbedding(paddle.nn.Embedding):
    """An Embedding that takes 1.x's arguments, and leaves the row of padding_idx as it is."""

    def __init__(
        self,
        size: Any,
        is_sparse: bool = False,
        is_distributed: bool = False,
        padding_idx: Any = None,
        param_attr: Any = None,
        dtype: Any = "float32",
    ) -> None:
        layer_of_dtype(super().__init__, *size, weight_attr=param_attr, dtype=dtype)
        keep_arguments(locals())
        self._padding_idx = -1 if padding_idx is None else padding_idx % size[0]

    def forward(self, input: Tensor) -> Tensor:
        padding = None if self._padding_idx == -1 else self._padding_idx
        return paddle.nn.functional.embedding(input, self.weight, padding, sparse=self._is_sparse)


@under_old_name
class FluidLayerNorm(paddle.nn.LayerNorm):
    """A LayerNorm that takes 1.x's arguments."""

    def __init__(
        self,
        normalized_shape: Any,
        scale: bool = True,
        shift: bool = True,
        epsilon: float = 1e-5,
        param_attr: Any = None,
        bias_attr: Any = None,
        act: Any = None,
        dtype: Any = "float32",
    ) -> None:
        attrs = {"weight_attr": scale and param_attr, "bias_attr": shift and bias_attr}
        layer_of_dtype(super().__init__, normalized_shape, epsilon, dtype=dtype, **attrs)
        keep_arguments(locals())

    def forward(self, input: Tensor) -> Tensor:
        return activate(super().forward(input), self._act)


@under_old_name
class FluidGroupNorm(paddle.nn.GroupNorm):
    """A GroupNorm that takes 1.x's arguments, and makes only the parameters that have an attr."""

    def __init__(
        self,
        channels: int,
        groups: int,
        epsilon: float = 1e-5,
        param_attr: Any = None,
        bias_attr: Any = None,
        act: Any = None,
        data_layout: str = "NCHW",
        dtype: Any = "float32",
    ) -> None:
        attrs = {"weight_attr": param_attr, "bias_attr": bias_attr}
        layer_of_dtype(super().__init__, groups, channels, epsilon, dtype=dtype, **attrs)
        keep_arguments(locals())
        follow_attrs(self, weight=param_attr, bias=bias_attr)

    def forward(self, input: Tensor) -> Tensor:
        return activate(super().forward(input), self._act)


@under_old_name
class FluidBatchNorm(paddle.nn.BatchNorm):
    """A BatchNorm that takes every activation that 1.x's took."""

    _act: Any = None

    def forward(self, input: Tensor) -> Tensor:
        act, self._act = self._act, None
        try:
            return activate(super().forward(input), act)
        finally:
            self._act = act


@under_old_name
class FluidDropout(paddle.nn.Dropout):
    """A Dropout that takes 1.x's arguments. The seed is not used."""

    def __init__(
        self,
        p: float = 0.5,
        seed: Any = None,
        dropout_implementation: str = "downgrade_in_infer",
        is_test: bool = False,
    ) -> None:
        super().__init__(p, mode=dropout_implementation.replace("downgrade", "downscale"))
        keep_arguments(locals())
        self._dropout_prob = p

    def forward(self, input: Tensor) -> Tensor:
        is_on = self.training if paddle.in_dynamic_mode() else not self._is_test
        share = self._dropout_prob
        return paddle.nn.functional.dropout(input, share, training=is_on, mode=self.mode)


@under_old_name
class FluidPool2D(paddle.nn.Layer):
    """Max or average pooling that takes 1.x's arguments."""

    def __init__(
        self,
        pool_size: Any = -1,
        pool_type: str = "max",
        pool_stride: Any = 1,
        pool_padding: Any = 0,
        global_pooling: bool = False,
        use_cudnn: bool = True,
        ceil_mode: bool = False,
        exclusive: bool = True,
    ) -> None:
        super().__init__()
        sizes = pool_size, pool_stride, pool_padding
        pool_size, pool_stride, pool_padding = (np.broadcast_to(n, 2).tolist() for n in sizes)
        keep_arguments(locals())

    def forward(self, input: Tensor) -> Tensor:
        names = "pool_size pool_type pool_stride pool_padding global_pooling ceil_mode exclusive"
        return pool_by_type(input, **{name: getattr(self, "_" + name) for name in names.split()})


@under_old_name
class FluidGRUUnit(GRUStep):
    """A GRUStep that takes 1.x's arguments."""

    def __init__(
        self,
        size: int,
        param_attr: Any = None,
        bias_attr: Any = None,
        activation: str = "tanh",
        gate_activation: str = "sigmoid",
        origin_mode: bool = False,
        dtype: Any = "float32",
    ) -> None:
        acts = activation, gate_activation
        layer_of_dtype(super().__init__, size, param_attr, bias_attr, *acts, dtype=dtype)
