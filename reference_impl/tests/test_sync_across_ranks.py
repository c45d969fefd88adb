"""Real processes on loopback, against the textbook formula on the joined batch."""

import functools
from types import SimpleNamespace
from unittest import mock

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from paddle_ref import nn
from paddle_ref._batch_norm import kernels
from paddle_ref._batch_norm.peers import Peers

WEIGHT, BIAS = torch.tensor([2.0, -0.5, 1.0]), torch.tensor([1.0, 3.0, 0.0])


def forward_and_backward(rank, batches, upstream, options):
    device = torch.get_default_device()
    layer = nn.SyncBatchNorm(3, **options)
    layer.load_state_dict({"weight": WEIGHT, "bias": BIAS}, strict=False)
    x = batches[rank].to(device).requires_grad_()
    y = layer(x)
    y.backward(upstream[rank].to(device))
    found = {"y": y, "dx": x.grad, "d_weight": layer.weight.grad, "d_bias": layer.bias.grad}
    found |= {"mean": layer._mean, "variance": layer._variance}
    return {key: value.detach().cpu() for key, value in found.items()}


def check_against_joined_batch(ranks, shapes, layout="NCHW"):
    batches = [torch.randn(shape) + 3 * rank for rank, shape in enumerate(shapes)]
    upstream = [torch.randn(shape) for shape in shapes]
    results = ranks.run(forward_and_backward, batches, upstream, {"data_format": layout})

    def rows(tensor):
        return tensor.movedim(-1 if layout.endswith("C") else 1, -1).reshape(-1, 3).double()

    parts = [rows(batch).requires_grad_() for batch in batches]
    joined = torch.cat(parts)
    mean, variance = joined.mean(0), joined.var(0, correction=0)
    normal = [(part - mean) / (variance + 1e-5).sqrt() for part in parts]
    (torch.cat(normal) * WEIGHT * torch.cat([rows(dy) for dy in upstream])).sum().backward()
    close = {"rtol": 1e-4, "atol": 1e-4, "check_dtype": False}
    for found, part, own, dy, shape in zip(results, parts, normal, upstream, shapes, strict=True):
        assert found["y"].shape == shape
        assert_close(rows(found["y"]), own * WEIGHT + BIAS, **close)
        assert_close(rows(found["dx"]), part.grad, **close)
        assert_close(found["d_weight"], (rows(dy) * own).sum(0), **close)
        assert_close(found["d_bias"], rows(dy).sum(0), **close)
        assert_close(found["mean"], 0.1 * mean, **close)
        assert_close(found["variance"], 0.9 + 0.1 * variance, **close)


@pytest.mark.parametrize(
    ("layout", "shapes"),
    [
        ("NC", [(4, 3), (4, 3)]),
        ("NC", [(1, 3), (1, 3)]),
        ("NC", [(1, 3), (7, 3)]),
        ("NCL", [(2, 3, 5), (2, 3, 1)]),
        ("NLC", [(2, 5, 3), (1, 2, 3)]),
        ("NCHW", [(3, 3, 2, 2), (1, 3, 4, 5)]),
        ("NHWC", [(3, 2, 2, 3), (0, 2, 2, 3)]),
        ("NCHW", [(0, 3, 2, 2), (2, 3, 2, 2)]),
        ("NCHW", [(2, 3, 0, 2), (2, 3, 2, 2)]),
        ("NCDHW", [(1, 3, 2, 1, 2), (2, 3, 2, 1, 2)]),
        ("NDHWC", [(1, 2, 1, 2, 3), (2, 2, 1, 2, 3)]),
    ],
)
def test_two_ranks_equal_the_joined_batch(two_ranks, layout, shapes):
    check_against_joined_batch(two_ranks, shapes, layout)


def with_or_without_numba(rank, numba, function, *args):
    loops = kernels._row_loops() if numba else None
    with (
        mock.patch.object(kernels, "_row_loops", return_value=loops) as asked,
        mock.patch.object(kernels, "_BLOCK", 16),
    ):
        found = function(rank, *args)
    assert asked.call_count == 2
    return found


@pytest.mark.parametrize("numba", [True, False])
def test_large_input_with_the_channels_last_equals_the_joined_batch(gloo_ranks, numba):
    if numba:
        pytest.importorskip("numba")
    ranks = SimpleNamespace(run=functools.partial(gloo_ranks.run, with_or_without_numba, numba))
    check_against_joined_batch(ranks, [(3, 2, 4, 3), (1, 5, 2, 3)], "NHWC")
    x = torch.randn(2, 500, 3) * 0.1 + 1000.3
    found, _ = ranks.run(forward_and_backward, x, x.clone(), {"momentum": 0.0})
    exact = x.double().var((0, 1), correction=0)
    assert_close(found["variance"].double(), exact, rtol=1e-5, atol=0)


@settings(max_examples=25)
@given(st.lists(st.integers(0, 5), min_size=3, max_size=3).filter(any))
def test_any_split_over_three_ranks_equals_the_joined_batch(three_ranks, sizes):
    torch.manual_seed(0)
    check_against_joined_batch(three_ranks, [(size, 3, 2) for size in sizes])


@pytest.mark.parametrize("sizes", [(0, 0), (1, 0)])
def test_fewer_than_two_values_in_all_pass_through(two_ranks, sizes):
    batches = [torch.full((size, 3), 5.0) for size in sizes]
    for found, x in zip(
        two_ranks.run(forward_and_backward, batches, batches, {}), batches, strict=True
    ):
        assert_close((found["y"], found["dx"]), (x, x))
        assert (found["mean"].tolist(), found["variance"].tolist()) == ([0] * 3, [1] * 3)
        assert found["d_weight"].tolist() == found["d_bias"].tolist() == [0] * 3


def lone_value_in_a_layer_from_torch(rank):
    layer = nn.SyncBatchNorm.convert_sync_batchnorm(torch.nn.BatchNorm1d(1))
    torch.nn.init.constant_(layer.bias, 2.0)
    y = layer(torch.full((rank, 1), 5.0))
    return y.flatten().tolist(), [buffer.item() for buffer in layer.buffers()]


def test_a_layer_from_torch_gives_the_bias_for_a_lone_value(two_ranks):
    found = two_ranks.run(lone_value_in_a_layer_from_torch)
    assert found == [([], [0, 1, 0]), ([pytest.approx(2, abs=1e-3)], [0, 1, 0])]


def empty_rank_needs_no_input_gradient(rank):
    x = torch.empty(0, 1) if rank else torch.tensor([[0.0], [1.0], [5.0]], requires_grad=True)
    nn.SyncBatchNorm(1)(x).sum().backward()
    return None if rank else x.grad.abs().max().item()


def test_a_rank_whose_input_needs_no_gradient_still_takes_part(two_ranks):
    assert two_ranks.run(empty_rank_needs_no_input_gradient) == [pytest.approx(0, abs=1e-6), None]


def only_the_first_rank_runs(rank):
    if rank == 0:
        x = torch.full((2, 1), 3.0)
        layers = nn.SyncBatchNorm(1).eval(), nn.SyncBatchNorm(1, use_global_stats=True)
        return [layer(x)[0].item() for layer in layers]
    return None


def test_running_statistics_need_no_other_rank(two_ranks):
    assert two_ranks.run(only_the_first_rank_runs)[0] == pytest.approx([3, 3], rel=1e-4)


class Sabotaged:
    """Ranks that run a deliberately wrong SyncBatchNorm."""

    def __init__(self, ranks, fault):
        self.run = functools.partial(ranks.run, with_fault, fault)


def with_fault(rank, fault, function, *args):
    gather = Peers.gather
    faults = {
        "ranks weighted equally": (
            "gather",
            lambda self, t: gather(self, t).index_fill(1, t.new_zeros(1).long(), 4),
        ),
        "forward not synchronized": ("gather", lambda self, t: t[None]),
        "backward not synchronized": ("sum_", lambda self, t: None),
    }
    with mock.patch.object(Peers, *faults[fault]):
        return function(rank, *args)


@pytest.mark.parametrize(
    "fault", ["ranks weighted equally", "forward not synchronized", "backward not synchronized"]
)
def test_the_comparison_rejects_a_wrong_layer(two_ranks, fault):
    with pytest.raises(AssertionError, match="not close"):
        check_against_joined_batch(Sabotaged(two_ranks, fault), [(2, 3), (6, 3)])
