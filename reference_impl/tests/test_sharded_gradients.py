import copy

import pytest
import torch
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor
from torch.testing import assert_close

from paddle_ref import attach_grad_clip, clip_grads_, nn


def mesh_of(*shape):
    return init_device_mesh(torch.get_default_device().type, shape)


def holding(grad):
    parameter = torch.zeros_like(grad)
    parameter.grad = grad
    return parameter


def train_sharded_and_whole(rank, cls):
    torch.manual_seed(0)
    # Three rows split unevenly, and one row leaves the second rank an empty shard.
    whole = torch.nn.Sequential(torch.nn.Linear(4, 3), torch.nn.Linear(3, 1))
    sharded = fully_shard(copy.deepcopy(whole), mesh=mesh_of(2))
    x = 10 * torch.randn(2, 8, 4)
    for model, batch in ((whole, x.flatten(0, 1)), (sharded, x[rank])):
        sgd = torch.optim.SGD(model.parameters(), lr=1.0)
        attach_grad_clip(sgd, cls(0.1))
        model(batch).square().mean().backward()
        sgd.step()
    assert_close([p.full_tensor() for p in sharded.parameters()], list(whole.parameters()))
    return max(p.grad.abs().max().item() for p in whole.parameters())


@pytest.mark.parametrize("cls", [nn.ClipGradByValue, nn.ClipGradByNorm, nn.ClipGradByGlobalNorm])
def test_fsdp_follows_one_process(two_ranks, cls):
    assert max(two_ranks.run(train_sharded_and_whole, cls)) < 0.1001


def clip_across_meshes(rank, size):
    grads = [
        distribute_tensor(size * torch.tensor([1.0, 2.0]), mesh_of(2), [Shard(0)]),
        distribute_tensor(size * torch.tensor([2.0]), mesh_of(2), [Replicate()]),
        distribute_tensor(size * torch.tensor([0.0, 4.0]), mesh_of(1, 2), [Replicate(), Shard(0)]),
        size * torch.tensor([12.0]),
    ]
    norm = clip_grads_(map(holding, grads), nn.ClipGradByGlobalNorm(6.5))
    whole = [grad.full_tensor() if isinstance(grad, DTensor) else grad for grad in grads]
    return [norm.item() / size, *torch.cat(whole).tolist()]


@pytest.mark.parametrize("size", [1.0, 1e25])
def test_mixed_meshes_and_plain_tensors_share_one_norm(two_ranks, size):
    for found in two_ranks.run(clip_across_meshes, size):
        assert found == pytest.approx([13, 0.5, 1, 1, 0, 2, 6])


def clip_what_has_no_norm_here(rank):
    unfinished = DTensor.from_local(torch.ones(2), mesh_of(2), [Partial()])
    with pytest.raises(ValueError, match="Partial") as refusal:
        clip_grads_([holding(unfinished)], nn.ClipGradByValue(1.0))
    first_only = DeviceMesh(torch.get_default_device().type, [0])
    elsewhere = distribute_tensor(torch.ones(2), first_only, [Shard(0)])
    if rank == 1:
        with pytest.raises(ValueError, match="rank 1 is not in"):
            clip_grads_([holding(elsewhere)], nn.ClipGradByGlobalNorm(1.0))
    return str(refusal.value)


def test_refusals_name_the_mesh(two_ranks):
    assert all("DeviceMesh" in message for message in two_ranks.run(clip_what_has_no_norm_here))
