"""``SyncBatchNorm`` in a training loop, on real processes."""

import copy
import math
import os
import pickle

import pytest
import torch
import torch.distributed as dist
from torch.testing import assert_close

from paddle_ref import attach_grad_clip, nn

convert = nn.SyncBatchNorm.convert_sync_batchnorm


def train(rank=None):
    """Fifty clipped steps: on half of each batch under DDP, or on all of it."""
    torch.manual_seed(0)
    model = torch.nn.Sequential(
        *(torch.nn.Conv2d(2, 4, 3), nn.BatchNorm2D(4), torch.nn.Tanh(), torch.nn.Flatten()),
        *(torch.nn.Linear(16, 5), torch.nn.BatchNorm1d(5), torch.nn.Linear(5, 1)),
    )
    inputs, targets = torch.randn(50, 8, 2, 4, 4), torch.randn(50, 8, 1)
    trained, part = model, slice(None)
    if rank is not None:
        trained, part = torch.nn.parallel.DistributedDataParallel(convert(model)), slice(rank, 8, 2)
    sgd = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
    handle, norms = attach_grad_clip(sgd, nn.ClipGradByGlobalNorm(0.5)), []
    for x, y in zip(inputs, targets, strict=True):
        sgd.zero_grad()
        (trained(x[part]) - y[part]).square().mean().backward()
        sgd.step()
        norms.append(handle.last_norm)
    return {"norms": torch.stack(norms), **model.state_dict()}


def compare_with_one_process(rank):
    alone = train()
    assert (alone["norms"] > 0.5).sum() > 25
    assert_close(train(rank), alone, rtol=1e-3, atol=1e-3)


def test_ddp_follows_one_process(two_ranks):
    """docs/tests/test_manual.py starts such a script with torchrun."""
    two_ranks.run(compare_with_one_process)


def count_collectives(rank):
    group, counts = dist.group.WORLD, []
    start = group._get_sequence_number_for_group()
    y = nn.SyncBatchNorm(2)(torch.randn(4, 2, requires_grad=True))
    counts.append(group._get_sequence_number_for_group() - start)
    y.sum().backward()
    counts.append(group._get_sequence_number_for_group() - start)
    x = torch.randn(4, 2, requires_grad=True)
    (dx,) = torch.autograd.grad(nn.SyncBatchNorm(2)(x), x, torch.randn(4, 2), create_graph=True)
    start = group._get_sequence_number_for_group()
    dx.square().sum().backward()
    return [*counts, group._get_sequence_number_for_group() - start]


def test_one_collective_each_way_and_four_for_a_second_derivative(two_ranks):
    assert two_ranks.run(count_collectives) == [[1, 2, 4]] * 2


def running_variance(rank, x):
    layer = nn.SyncBatchNorm(4, momentum=0.0)
    layer(x[rank].to(torch.get_default_device()))
    return layer._variance.cpu()


@pytest.mark.parametrize(
    ("shape", "drift"),
    [((300_000, 4), 0), ((300_000, 4), 1), ((40, 4, 5000), 0), ((40, 4, 5000), 1)],
)
def test_a_large_mean_does_not_spoil_the_joint_variance(two_ranks, shape, drift):
    x = torch.randn(2, *shape) * 0.1 + 1000.3
    x[:, shape[0] // 2 :] += drift
    exact = x.double().movedim(2, 0).flatten(1).var(1, correction=0).float()
    assert_close(two_ranks.run(running_variance, x), [exact] * 2, rtol=1e-3, atol=0)


def autocast_channels_last(rank, dtype):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 1), nn.BatchNorm2D(4))
    x, dy = torch.randn(2, 2, 3, 5, 5), torch.randn(2, 2, 4, 5, 5)
    with torch.autocast(torch.get_default_device().type, dtype):
        hidden = [model[0](part.to(memory_format=torch.channels_last)) for part in x]
        expected = model[1](joined := torch.cat(hidden))
        y = convert(model)[1](hidden[rank])
    (dx,) = torch.autograd.grad(y, hidden[rank], dy[rank].to(y, memory_format=torch.channels_last))
    (expected_dx,) = torch.autograd.grad(expected, joined, dy.flatten(0, 1).to(dtype))
    mine = slice(2 * rank, 2 * rank + 2)
    assert_close((y, dx), (expected[mine], expected_dx[mine]), rtol=0.02, atol=0.02)
    layouts = [t.is_contiguous(memory_format=torch.channels_last) for t in (y, dx, expected)]
    return y.dtype, model[1]._mean.dtype, layouts


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_autocast_and_channels_last(two_ranks, dtype):
    assert two_ranks.run(autocast_channels_last, dtype) == [(dtype, torch.float32, [True] * 3)] * 2


def statistics_after_update_bn(rank, batches):
    model = torch.nn.Sequential(torch.nn.BatchNorm1d(2), Doubled(2))
    if rank is not None:
        model, batches = convert(model), [batch[rank::2] for batch in batches]
    torch.optim.swa_utils.update_bn(batches, model, torch.get_default_device())
    return {key: value.cpu() for key, value in model.state_dict().items()}


class Doubled(torch.nn.BatchNorm1d):
    def forward(self, x):
        return 2 * torch.nn.BatchNorm1d.forward(self, x)


def test_update_bn_works_on_layers_converted_from_torchs(two_ranks):
    batches = list(torch.randn(3, 5, 2) + 4)
    expected = statistics_after_update_bn(None, batches)
    assert_close(two_ranks.run(statistics_after_update_bn, batches), [expected] * 2)


def mean_within_group(rank):
    pair, alone = dist.new_group([0, 2]), dist.new_group([1])
    x = torch.full((2, 1), float(rank**2))
    layer = copy.deepcopy(nn.SyncBatchNorm(1, 0.0, process_group=alone if rank == 1 else pair))
    layer(x)
    if rank == 1:
        with pytest.raises(ValueError, match="rank 1 is not in the process_group"):
            convert(nn.BatchNorm1D(1), pair)(x)
    with pytest.raises(TypeError, match="save the state_dict"):
        pickle.dumps(layer)
    return layer._mean.item()


def test_a_process_group_limits_who_takes_part(three_ranks):
    assert three_ranks.run(mean_within_group) == [2, 1, 2]


def reach_different_layers(rank, skip_to_backward):
    model = torch.nn.ModuleDict({"left": nn.BatchNorm1D(2), "right": torch.nn.BatchNorm1d(5)})
    convert(model, check_layers=True)
    y = model["left"](torch.randn(3, 2))
    try:
        if rank:
            model["right"](torch.randn(3, 5))
        else:
            y.sum().backward() if skip_to_backward else model["left"](y)
    except RuntimeError as error:
        return str(error)


@pytest.mark.parametrize("phase", ["forward", "backward"])
def test_the_check_names_each_ranks_layer(two_ranks, phase):
    for message in two_ranks.run(reach_different_layers, phase == "backward"):
        assert f"rank 0 is in the {phase} pass of SyncBatchNorm 'left'" in message
        assert "rank 1 is in the forward pass of SyncBatchNorm 'right'" in message


def state_after_a_bad_batch(rank, cls, skip, bad):
    layer = convert(cls(2), skip_nonfinite=skip)
    layer(torch.randn(4, 2))
    before = copy.deepcopy(layer.state_dict())
    layer(torch.tensor([[0.0, 1.0], [1.0, bad if rank else 0.0]]))
    return all(map(torch.equal, before.values(), layer.state_dict().values()))


@pytest.mark.parametrize("cls", [nn.BatchNorm1D, torch.nn.BatchNorm1d])
@pytest.mark.parametrize(
    ("skip", "bad", "kept"),
    [(True, math.inf, True), (True, 1e30, True), (True, 2.0, False), (False, math.nan, False)],
)
def test_a_non_finite_batch_can_be_kept_out(two_ranks, cls, skip, bad, kept):
    assert two_ranks.run(state_after_a_bad_batch, cls, skip, bad) == [kept] * 2
    assert state_after_a_bad_batch(1, cls, skip, bad) == kept


def lose_a_rank(rank, dies):
    if rank == 1:
        return os._exit(1) if dies else None
    return nn.SyncBatchNorm(1, name="head")(torch.ones(2, 1))


@pytest.mark.parametrize("dies", [True, False], ids=["dies", "never arrives"])
def test_a_lost_rank_gives_the_others_an_error(impatient_ranks, dies):
    survivor, _ = impatient_ranks.start(lose_a_rank, dies)
    with pytest.raises(RuntimeError, match=r"rank 0 could not synchronize .* SyncBatchNorm head"):
        survivor.result(60)
