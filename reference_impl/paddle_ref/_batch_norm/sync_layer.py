"""``SyncBatchNorm``, and its subclass for layers that came from torch."""

import itertools
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.nn.modules.batchnorm import _BatchNorm

from .._arguments import refuses
from .._param_attr import AttrLike
from . import conversion, interception, synchronized, torch_conventions
from .layers import EPS_ADVICE, BatchNormBase, BatchNormND
from .peers import Peers

_unnamed = itertools.count()


class SyncBatchNorm(BatchNormBase):
    """Batch norm of 2-D to 5-D input, with the moments of all ranks' batches together.

    Ranks count by their number of elements, and an empty one still takes part. The gradients of
    ``weight`` and ``bias`` stay local, for ``DistributedDataParallel`` to reduce. With no process
    group this is plain batch norm. As there, a batch of one value per channel, over all ranks
    together, passes through unchanged.

    Paddle's layer lacks the keyword-only options. ``check_layers`` spends another collective, and
    a wait for the device, to raise when ranks reach different layers. ``skip_nonfinite`` keeps a
    batch with NaN or infinity out of the running statistics.
    """

    _ranks = BatchNormND._ranks
    _formats = BatchNormND._formats
    _plain_class: type[torch.nn.Module] = BatchNormND
    """What ``revert_sync_batchnorm`` turns it into."""

    @refuses("eps", EPS_ADVICE)
    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-05,
        weight_attr: AttrLike = None,
        bias_attr: AttrLike = None,
        data_format: str = "NCHW",
        name: str | None = None,
        *,
        use_global_stats: bool | None = None,
        process_group: "dist.ProcessGroup | None" = None,
        check_layers: bool = False,
        skip_nonfinite: bool = False,
    ) -> None:
        super().__init__(
            num_features,
            momentum,
            epsilon,
            weight_attr,
            bias_attr,
            data_format,
            use_global_stats,
            name,
        )
        # Only checked layers are counted, so one rank may build others without a false alarm.
        label = name or (f"#{next(_unnamed)}" if check_layers else f"({num_features})")
        self._peers = Peers(process_group, f"SyncBatchNorm {label}", check_layers)
        self._skip_nonfinite = skip_nonfinite

    @classmethod
    def convert_sync_batchnorm(
        cls,
        layer: torch.nn.Module,
        process_group: "dist.ProcessGroup | None" = None,
        *,
        check_layers: bool | None = None,
        skip_nonfinite: bool | None = None,
        skip: conversion.Skip = (),
    ) -> Any:
        """Replace every batch-norm layer, ours or torch's. Containers are edited in place.

        The new layers hold the same parameter objects, statistics and hooks, in the same mode. One
        from torch keeps torch's conventions and checkpoint keys. An option that is not given keeps
        its value on a layer that was already synchronized. A subclass keeps its own methods.

        ``skip`` lists paths, modules or classes to leave as they are, with all that they hold.

        >>> from paddle_ref import nn
        >>> model = torch.nn.Sequential(nn.BatchNorm2D(3)).eval()
        >>> weight = model[0].weight
        >>> model = nn.SyncBatchNorm.convert_sync_batchnorm(model)
        >>> type(model[0]).__name__, model[0].weight is weight, model[0].training
        ('SyncBatchNorm', True, False)
        """
        options = conversion.Options(process_group, check_layers, skip_nonfinite)
        return conversion.convert(layer, _CLASSES, options, skip)

    @classmethod
    def revert_sync_batchnorm(cls, layer: torch.nn.Module) -> Any:
        """Undo ``convert_sync_batchnorm``: each layer gets its class back and keeps its state."""
        return conversion.revert(layer, _CLASSES)

    def _normalize(self, x: Tensor) -> Tensor:
        with interception.Exempt(self):
            return super()._normalize(x)

    def _normalize_batch(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        if not self._peers.exist():
            return super()._normalize_batch(x, weight, bias)
        y, moments = synchronized.normalize_batch(x, weight, bias, self._epsilon, self._peers)
        self._track(moments)
        if moments.enough is not None and x.numel():
            # A value that is alone on all ranks together passes through, as on one process.
            return torch.where(moments.enough, y, x)
        return y


class TorchSyncBatchNorm(SyncBatchNorm, _BatchNorm):
    """A converted ``torch.nn.BatchNorm*d``: torch's attributes, checkpoint keys and conventions.

    Only conversion makes one. It is not a ``torch.nn.SyncBatchNorm``, because
    ``DistributedDataParallel`` refuses those on a CPU.
    """

    def forward(self, input: Tensor) -> Tensor:
        with interception.Exempt(self):
            return torch_conventions.forward(self, input)

    def extra_repr(self) -> str:
        return str(_BatchNorm.extra_repr(self))

    def _check_input_dim(self, input: Tensor) -> None:
        plain: Any = self._plain_class
        if isinstance(self, plain):
            super()._check_input_dim(input)  # type: ignore[no-untyped-call]
        else:
            plain._check_input_dim(self, input)


_CLASSES = conversion.Classes(for_paddle=SyncBatchNorm, for_torch=TorchSyncBatchNorm)
