"""What a converted ``torch.nn.BatchNorm*d`` becomes."""

from typing import Any, cast

import torch
from torch import Tensor
from torch.nn.modules.batchnorm import _BatchNorm

from .._precision import at_least_float32
from . import local, synchronized
from .sync_layer import SyncBatchNorm


class TorchSyncBatchNorm(SyncBatchNorm, _BatchNorm):
    """Keeps torch's attributes, checkpoint keys, momentum and unbiased running variance.

    Only conversion makes one. It is not a ``torch.nn.SyncBatchNorm``, because
    ``DistributedDataParallel`` refuses those on a CPU.
    """

    def forward(self, input: Tensor) -> Tensor:
        self._check_input_dim(input)
        together = self.training and self._peers.exist()
        if not (together or (self.training and input.numel() > self.num_features)):
            return _BatchNorm.forward(self, input)
        if input.shape[1] != self.num_features:
            raise ValueError(
                f"{self._peers.layer} expects {self.num_features} channels on axis 1, "
                f"got input of shape {tuple(input.shape)}"
            )
        dtype = at_least_float32(input.dtype)
        weight, bias = (
            input.new_full((self.num_features,), fill, dtype=dtype) if t is None else t.to(dtype)
            for t, fill in ((self.weight, 1), (self.bias, 0))
        )
        if together:
            y, moments = synchronized.normalize_batch(input, weight, bias, self.eps, self._peers)
        else:
            y, moments = local.normalize_batch(input, weight, bias, self.eps)
        if self.track_running_stats and self.running_mean is not None:
            self._track(moments)
        return y

    def extra_repr(self) -> str:
        return str(_BatchNorm.extra_repr(self))

    def _check_input_dim(self, input: Tensor) -> None:
        cast(Any, self._plain_class)._check_input_dim(self, input)

    def _statistics(self) -> tuple[Tensor, Tensor]:
        return cast(Tensor, self.running_mean), cast(Tensor, self.running_var)

    @torch.no_grad()
    def _track(self, moments: local.Moments) -> None:
        usable, batches = self._usable(moments), cast(Tensor, self.num_batches_tracked)
        batches += 1 if usable is None else usable
        share = 1 / batches if self.momentum is None else self.momentum
        unbiased = moments.variance * (moments.count / (moments.count - 1))
        local.blend_(self._statistics(), (moments.mean, unbiased), 1 - share, usable)
