"""``BatchNorm1D``, ``BatchNorm2D`` and ``BatchNorm3D``, and the base that they share."""

import operator
from typing import Any, ClassVar

import torch
from torch import Tensor

from .._arguments import non_negative, number, refuses
from .._param_attr import AttrLike, create_parameter
from .._precision import at_least_float32
from . import local, tracing
from .state import PaddleState

EPS_ADVICE = "Paddle calls it epsilon. Its momentum is 1 minus torch's, too."


class BatchNormBase(PaddleState):
    """Paddle's conventions: ``momentum`` weighs the old value, and the variance is biased."""

    _ranks: ClassVar[tuple[int, ...]]
    _formats: ClassVar[tuple[str, ...]]
    _mean: Tensor
    _variance: Tensor
    _skip_nonfinite = False

    @refuses("eps", EPS_ADVICE)
    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-05,
        weight_attr: AttrLike = None,
        bias_attr: AttrLike = None,
        data_format: str = "NCHW",
        use_global_stats: bool | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._num_features = _channel_count(num_features)
        self._momentum = number("momentum", momentum, 0.9)
        if not 0 <= self._momentum <= 1:
            raise ValueError(
                f"momentum is the weight of the old running value and lies in [0, 1], "
                f"got {momentum!r}; write momentum=0.9, say"
            )
        self._epsilon = non_negative("epsilon", epsilon, 1e-5)
        if data_format not in self._formats:
            raise ValueError(
                f"{type(self).__name__} has no data_format {data_format!r}; "
                f"write one of {', '.join(self._formats)}"
            )
        if use_global_stats not in (None, True, False):
            raise TypeError(f"use_global_stats is {use_global_stats!r}; write None, True or False")
        if not isinstance(name, str | None):
            raise TypeError(f"name must be a string, not {name!r}; pass the options by keyword")
        self._data_format = data_format
        self._use_global_stats = use_global_stats
        self._name = name
        self.weight = create_parameter("weight_attr", weight_attr, self._num_features, 1.0)
        self.bias = create_parameter("bias_attr", bias_attr, self._num_features, 0.0)
        attrs = {"weight": weight_attr, "bias": bias_attr}
        self._optional_keys = tuple(key for key, attr in attrs.items() if attr is False)
        self.register_buffer("_mean", torch.zeros(self._num_features))
        self.register_buffer("_variance", torch.ones(self._num_features))

    def forward(self, input: Tensor) -> Tensor:
        channels_last = self._data_format[1] != "C"
        if tracing.is_symbolic(input):
            state = (self.weight, self.bias, self._mean, self._variance)
            running = state if self._uses_running_statistics() else None
            return tracing.record(self, input, running, self._epsilon, -1 if channels_last else 1)
        self._check_input(input, -1 if channels_last else 1)
        if not channels_last:
            return self._normalize(input)
        if input.is_cpu or input.dim() == 2:
            return self._normalize(input.flatten(0, -2)).reshape(input.shape)
        # cuDNN takes a limited number of rows, but images of any size in torch's channels_last.
        images = (
            input.contiguous().flatten(1, -3) if input.dim() > 3 else input.contiguous()[:, None]
        )
        return self._normalize(images.movedim(-1, 1)).movedim(1, -1).reshape(input.shape)

    def extra_repr(self) -> str:
        return (
            f"{self._num_features}, momentum={self._momentum}, epsilon={self._epsilon}, "
            f"data_format={self._data_format!r}"
        )

    def _check_input(self, x: Tensor, axis: int) -> None:
        layer = type(self).__name__
        if not isinstance(x, Tensor) or not x.is_floating_point():
            found = x.dtype if isinstance(x, Tensor) else type(x).__name__
            raise TypeError(f"{layer} takes a floating-point tensor, not {found}")
        if x.dim() not in self._ranks:
            fitting = {2: "1D", 3: "1D", 4: "2D", 5: "3D"}.get(x.dim())
            advice = (
                f"use BatchNorm{fitting}" if fitting else "reshape it to (batch, channels, ...)"
            )
            raise ValueError(
                f"{layer} expects {' or '.join(f'{rank}-D' for rank in self._ranks)} input, "
                f"got {x.dim()}-D input of shape {tuple(x.shape)}; {advice}"
            )
        if x.shape[axis] != self._num_features:
            advice = f"write num_features={x.shape[axis]}"
            if x.shape[-axis] == self._num_features:
                advice += f", or data_format={'NHWC' if axis == 1 else 'NCHW'!r}"
            raise ValueError(
                f"{layer} expects {self._num_features} channels on axis {axis} (data_format="
                f"{self._data_format!r}), got input of shape {tuple(x.shape)}; {advice}"
            )

    def _uses_running_statistics(self) -> bool:
        return not self.training if self._use_global_stats is None else self._use_global_stats

    def _normalize(self, x: Tensor) -> Tensor:
        dtype = at_least_float32(x.dtype)
        weight, bias = self.weight.to(dtype), self.bias.to(dtype)
        if self._uses_running_statistics():
            # Copies: a later training batch must not alter what this backward pass will read.
            mean, variance = (t.to(dtype, copy=True) for t in (self._mean, self._variance))
            return local.normalize_with(x, weight, bias, mean, variance, self._epsilon)
        return self._normalize_batch(x, weight, bias)

    def _normalize_batch(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        if local.values_per_channel(x) <= 1:
            # Every release passes a lone value through. The empty sums give the parameters zero
            # gradients, which DistributedDataParallel waits for.
            return x + (weight[:0].sum() + bias[:0].sum())
        y, moments = local.normalize_batch(x, weight, bias, self._epsilon)
        self._track(moments)
        return y

    def _track(self, moments: local.Moments) -> None:
        usable = local.usable(moments, self._mean.dtype if self._skip_nonfinite else None)
        batch = (moments.mean, moments.variance)
        local.blend_((self._mean, self._variance), batch, self._momentum, usable)


def _channel_count(value: Any) -> int:
    try:
        count = operator.index(value)
    except TypeError:
        raise TypeError(f"num_features is {value!r}; write the number of channels") from None
    if count <= 0:
        raise ValueError(f"num_features is {count}; write the number of channels, 1 or more")
    return count


class BatchNorm1D(BatchNormBase):
    """Batch norm of 2-D or 3-D input.

    >>> layer = BatchNorm1D(1, momentum=0.9)
    >>> _ = layer(torch.tensor([[0.0], [4.0]]))
    >>> layer._mean, layer._variance
    (tensor([0.2000]), tensor([1.3000]))
    """

    _ranks = (2, 3)
    _formats = ("NC", "NCL", "NLC", "NCHW", "NHWC")


class BatchNorm2D(BatchNormBase):
    """Batch norm of 4-D input."""

    _ranks = (4,)
    _formats = ("NCHW", "NHWC")


class BatchNorm3D(BatchNormBase):
    """Batch norm of 5-D input."""

    _ranks = (5,)
    _formats = ("NCDHW", "NDHWC", "NCHW", "NHWC")


class BatchNormND(BatchNormBase):
    """What a ``SyncBatchNorm`` that was built directly reverts to."""

    _ranks = (2, 3, 4, 5)
    _formats = ("NC", "NCL", "NLC", "NCHW", "NHWC", "NCDHW", "NDHWC")
