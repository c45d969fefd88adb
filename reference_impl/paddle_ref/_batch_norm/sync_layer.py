"""``SyncBatchNorm``."""

import torch
import torch.distributed as dist
from torch import Tensor

from .._arguments import refuses
from .._param_attr import AttrLike
from . import local, synchronized
from .layers import BatchNormBase


class SyncBatchNorm(BatchNormBase):
    """Batch norm of 2-D to 5-D input, with the moments of all ranks' batches together.

    Ranks count by their number of elements, and an empty one still takes part. The gradients of
    ``weight`` and ``bias`` stay local, for ``DistributedDataParallel`` to reduce. With no process
    group this is plain batch norm. Paddle's layer has no ``use_global_stats``; this one has it
    so that conversion loses nothing.
    """

    _ranks = (2, 3, 4, 5)
    _formats = ("NC", "NCL", "NLC", "NCHW", "NHWC", "NCDHW", "NDHWC")

    @refuses("eps", "Paddle calls it epsilon. Its momentum is 1 minus torch's, too.")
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

    @classmethod
    def convert_sync_batchnorm(cls, layer: torch.nn.Module) -> torch.nn.Module:
        """Replace every ``BatchNorm1D/2D/3D`` in ``layer``. Containers are edited in place.

        The new layers hold the same parameter objects and statistics, in the same mode.

        >>> from paddle_ref import nn
        >>> model = torch.nn.Sequential(nn.BatchNorm2D(3)).eval()
        >>> weight = model[0].weight
        >>> model = nn.SyncBatchNorm.convert_sync_batchnorm(model)
        >>> type(model[0]).__name__, model[0].weight is weight, model[0].training
        ('SyncBatchNorm', True, False)
        """
        from .conversion import convert

        return convert(layer, cls)

    def _normalize_batch(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        if not (dist.is_available() and dist.is_initialized() and dist.get_world_size() > 1):
            return super()._normalize_batch(x, weight, bias)
        y, moments = synchronized.normalize_batch(x, weight, bias, self._epsilon)
        several = torch.as_tensor(moments.count) > 1
        self._track(moments, several)
        # A value that is alone on all ranks together passes through, as it does on one process.
        return torch.where(several, y, x) if local.values_per_channel(x) == 1 else y
