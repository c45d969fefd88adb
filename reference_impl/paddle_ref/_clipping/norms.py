"""Joining L2 norms, with no overflow or underflow."""

from collections.abc import Sequence

import torch
from torch import Tensor

from .._precision import widest_float


def on_host(tensor: Tensor) -> bool:
    """Whether its value can be read for free. Fake tensors are a subclass, and have none."""
    return tensor.is_cpu and type(tensor) is Tensor and not torch.compiler.is_compiling()


def combined(norms: Sequence[Tensor]) -> Tensor:
    """The norm of some 0-d norms. It stays off the host if any of them is."""
    if len(norms) == 1:
        return norms[0]
    home = next((norm for norm in norms if not norm.is_cpu), norms[0])
    if not home.is_cpu:  # A 0-d CPU tensor joins a sum on any device, with no copy to wait for.
        norms = [n.to(home.dtype) + torch.zeros_like(home) if n.is_cpu else n for n in norms]
    return rescaled_norm(torch.stack([norm.to(home) for norm in norms]))


def rescaled_norm(values: Tensor) -> Tensor:
    """Along the first axis. It divides by the largest magnitude before it squares."""
    unit = (
        values.abs().amax(0).nan_to_num(nan=1, posinf=1).clamp(min=torch.finfo(values.dtype).tiny)
    )
    return plain_norm(values / unit) * unit


def plain_norm(values: Tensor) -> Tensor:
    norm: Tensor = torch.linalg.vector_norm(values, dim=0, dtype=widest_float(values.device))
    return norm


def in_memory_order(tensor: Tensor) -> Tensor:
    """So that a transposed or channels-last tensor is flattened with no copy."""
    if tensor.is_contiguous():
        return tensor
    return tensor.permute(sorted(range(tensor.ndim), key=tensor.stride, reverse=True))
