"""Gradients that are spread over processes as DTensors."""

import sys
from typing import Any

import torch.distributed as dist
from torch import Tensor

from .norms import rescaled_norm

Sharding = tuple[Any, tuple[int, ...]] | None
"""A device mesh and the axes of it that split a tensor; None for one that each rank has whole."""


def local_part(grad: Tensor) -> tuple[Tensor, Sharding]:
    # Importing the module takes a second, and no DTensor exists until someone has.
    module = sys.modules.get("torch.distributed.tensor")
    if module is None or not isinstance(grad, module.DTensor):
        return grad, None
    mesh, placements = grad.device_mesh, grad.placements
    if mesh.get_coordinate() is None:
        raise ValueError(
            f"rank {dist.get_rank()} is not in {mesh}, which holds a gradient of shape "
            f"{tuple(grad.shape)}; pass only parameters whose mesh includes this rank"
        )
    if any(placement.is_partial() for placement in placements):
        raise ValueError(
            f"a gradient of shape {tuple(grad.shape)} on {mesh} has the placements {placements}. "
            "A Partial one is an unfinished sum; redistribute it to its parameter's placements"
        )
    axes = tuple(axis for axis, placement in enumerate(placements) if not placement.is_replicate())
    return grad.to_local(), (mesh, axes)


def across_ranks(norm: Tensor, sharding: Sharding) -> Tensor:
    """The norm of all shards, from that of this rank's. It may be a vector of norms."""
    if sharding is None:
        return norm
    mesh, axes = sharding
    for axis in axes:
        mine = norm.to(mesh.device_type).reshape(-1)
        norms = mine.new_empty(mesh.size(axis) * len(mine))
        dist.all_gather_into_tensor(norms, mine, mesh.get_group(axis))
        norm = rescaled_norm(norms.view(-1, *norm.shape))
    return norm
