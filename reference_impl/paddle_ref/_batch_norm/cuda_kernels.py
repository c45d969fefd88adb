"""The functions of ``kernels``, each as one of CUDA's fused batch-norm operations.

``batch_norm_gather_stats_with_counts`` is not among them. It divides by zero when the first rank
is empty, which torch avoids by waiting for the device, and it keeps an unbiased running variance.
"""

import torch
from torch import Tensor

from .local import Joint

_CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}


def mean_and_variance(x: Tensor) -> tuple[Tensor, Tensor]:
    # The kernel of batch_norm_stats, without the inverse root that loses a variance below epsilon.
    return torch.batch_norm_update_stats(_laid_out(x, x), None, None, 0.0)


def normalize(x: Tensor, weight: Tensor, bias: Tensor, joint: Joint) -> Tensor:
    weight, bias = weight.contiguous(), bias.contiguous()
    return torch.batch_norm_elemt(
        _laid_out(x, x), weight, bias, joint.mean, joint.inverse_std, joint.epsilon
    )


def sum_gradients(
    dy: Tensor, x: Tensor, weight: Tensor, joint: Joint
) -> tuple[Tensor, Tensor, Tensor]:
    sum_dy, sum_dy_centred, d_weight, d_bias = torch.batch_norm_backward_reduce(
        *_operands(dy, x, weight, joint), True, True, True
    )
    return d_weight, d_bias, torch.stack([sum_dy, sum_dy_centred])


def input_gradient(dy: Tensor, x: Tensor, weight: Tensor, joint: Joint, sums: Tensor) -> Tensor:
    sum_dy, sum_dy_centred = sums.unbind()
    # A count for each rank, since their sum may not fit the int32 that the kernel reads.
    counts = joint.counts.to(torch.int32, memory_format=torch.contiguous_format)
    return torch.batch_norm_backward_elemt(
        *_operands(dy, x, weight, joint), sum_dy, sum_dy_centred, counts
    )


def _operands(
    dy: Tensor, x: Tensor, weight: Tensor, joint: Joint
) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    return _laid_out(dy, x), _laid_out(x, x), joint.mean, joint.inverse_std, weight.contiguous()


def _laid_out(tensor: Tensor, x: Tensor) -> Tensor:
    """Dense, and with the channels last if ``x`` has them so. The kernels know no other layout."""
    layout = _CHANNELS_LAST.get(x.dim(), torch.contiguous_format)
    if not x.is_contiguous(memory_format=layout):
        layout = torch.contiguous_format
    return tensor.contiguous(memory_format=layout)
