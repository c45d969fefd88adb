"""torch's own optimizer wrappers and FullyShardedDataParallel, on two ranks."""

import pickle
import warnings

import numpy as np
import pytest
import torch
import torch.distributed as dist

from paddle_ref import attach_grad_clip, clip_grads_, nn, optimizer
from paddle_ref.fluid.dygraph_grad_clip import GradClipByGlobalNorm, GradClipByNorm

GLOBAL = nn.ClipGradByGlobalNorm(1.0)
# The gradient of fsdp(): its weight, then its bias.
GRADIENT = np.array([3.0, 4.0, 30.0, 40.0, 1.0, 10.0])


def wrapped(kind, groups):
    from torch.distributed.algorithms.model_averaging.averagers import PeriodicModelAverager
    from torch.distributed.optim import PostLocalSGDOptimizer, ZeroRedundancyOptimizer

    if "zero" in kind:
        sgd = ZeroRedundancyOptimizer(groups, torch.optim.SGD, lr=1.0)
    else:
        sgd = torch.optim.SGD(groups, lr=1.0)
    return PostLocalSGDOptimizer(sgd, PeriodicModelAverager(2)) if "local" in kind else sgd


def step_wrapped(rank, kind):
    a, b = (torch.zeros(1, requires_grad=True) for _ in range(2))
    wrapper = wrapped(kind, [{"params": [a, b], "grad_clip": GLOBAL}])
    handle = attach_grad_clip(wrapper, nn.ClipGradByValue(100))
    with pytest.raises((TypeError, ValueError), match=r"already has a clip|one rank's share"):
        attach_grad_clip(wrapper.optim, GLOBAL)
    for receiver in range(2):
        if "zero" in kind:
            (wrapper if kind == "zero" else wrapper.optim).consolidate_state_dict(receiver)
        if rank == receiver:
            state = wrapper.state_dict()
    assert b"paddle_ref" not in pickle.dumps(state)
    wrapper.load_state_dict(state)
    for _ in range(2):
        a.grad, b.grad = torch.tensor([3.0]), torch.tensor([4.0])
        wrapper.step()
        handle.remove()
    return [a.item(), b.item(), handle.last_norm.item()]


@pytest.mark.parametrize("kind", ["zero", "local", "local zero"])
def test_a_wrapper_is_clipped_by_the_norm_of_all_parameters(two_ranks, kind):
    assert two_ranks.run(step_wrapped, kind) == [pytest.approx([-3.6, -4.8, 5])] * 2


def attach_to_odd_zeros(rank):
    from torch.distributed.optim import ZeroRedundancyOptimizer

    parameters = [torch.zeros(1, requires_grad=True) for _ in range(2)]
    for cls, options, message in [
        (torch.optim.SGD, {"overlap_with_ddp": True, "lr": 1.0}, "overlap_with_ddp=False"),
        (torch.optim.LBFGS, {}, "LBFGS"),
    ]:
        with pytest.raises(TypeError, match=message):
            attach_grad_clip(ZeroRedundancyOptimizer(parameters, cls, **options), GLOBAL)


def test_a_zero_optimizer_that_cannot_be_clipped_is_refused(two_ranks):
    two_ranks.run(attach_to_odd_zeros)


def linear():
    layer = torch.nn.Linear(2, 2)
    for parameter in layer.parameters():
        torch.nn.init.zeros_(parameter)
    return layer


def fsdp(layer, use_orig_params, strategy="FULL_SHARD", **options):
    """Wrapped, and with gradients."""
    from torch.distributed.fsdp import FullyShardedDataParallel, ShardingStrategy

    with warnings.catch_warnings(action="ignore"):  # NO_SHARD is deprecated.
        model = FullyShardedDataParallel(
            layer,
            sharding_strategy=ShardingStrategy[strategy],
            device_id=torch.empty(0).device,
            use_orig_params=use_orig_params,
            **options,
        )
    (model(torch.tensor([3.0, 4.0])) @ torch.tensor([1.0, 10.0])).backward()
    return model


def whole_weights(model):
    with model.summon_full_params(model):
        return torch.cat([p.flatten() for p in model.parameters()]).tolist()


def clip_shards(rank, use_orig_params, strategy):
    model = fsdp(linear(), use_orig_params, strategy)
    last = list(model.parameters())[-1:]
    assert (last[0].grad is None) == (use_orig_params and rank == 0)  # The bias is all on rank 1.
    for clip in GLOBAL, nn.ClipGradByNorm(1), GradClipByGlobalNorm(1), GradClipByNorm(1):
        late = torch.optim.SGD([torch.zeros(1, requires_grad=True)])
        attach_grad_clip(late, clip)
        late.add_param_group({"params": last})
        for route, *arguments in [
            (attach_grad_clip, torch.optim.SGD(last), clip),
            (late.step,),
            (clip_grads_, last, clip),
            (clip, [(p, p.grad) for p in last]),
            (optimizer.SGD(1.0, last, grad_clip=clip).step,),
        ]:
            with pytest.raises(ValueError, match=r"FullyShardedDataParallel.*fully_shard"):
                route(*arguments)
    sgd = torch.optim.SGD(model.parameters(), lr=1.0)
    attach_grad_clip(sgd, nn.ClipGradByValue(5))
    sgd.step()
    return whole_weights(model)


@pytest.mark.parametrize("strategy", ["FULL_SHARD", "SHARD_GRAD_OP"])
@pytest.mark.parametrize("use_orig_params", [False, True])
def test_flat_shards_are_clipped_by_value_only(two_ranks, use_orig_params, strategy):
    assert two_ranks.run(clip_shards, use_orig_params, strategy) == [[-3, -4, -5, -5, -1, -5]] * 2


def clip_unsharded(rank, use_orig_params, alone):
    if alone:
        model = fsdp(linear(), use_orig_params, process_group=dist.new_subgroups(1)[0])
    else:
        model = fsdp(linear(), use_orig_params, "NO_SHARD")
    sgd = torch.optim.SGD(model.parameters(), lr=1.0)
    if use_orig_params:
        attach_grad_clip(sgd, nn.ClipGradByNorm(1)).remove()
    else:
        with pytest.raises(ValueError, match="joined several parameters"):
            attach_grad_clip(sgd, nn.ClipGradByNorm(1))
    attach_grad_clip(sgd, GLOBAL)
    sgd.step()
    return whole_weights(model)


@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize("use_orig_params", [False, True])
def test_the_global_norm_works_where_nothing_is_sharded(two_ranks, use_orig_params, alone):
    expected = pytest.approx(-GRADIENT / np.linalg.norm(GRADIENT))
    assert two_ranks.run(clip_unsharded, use_orig_params, alone) == [expected] * 2


def clip_gathered(rank, clip):
    model = fsdp(linear(), use_orig_params=True)
    with model.summon_full_params(model), pytest.raises(ValueError, match="a piece"):
        clip_grads_(model.parameters(), clip)
    with model.summon_full_params(model, with_grads=True):
        clip_grads_(model.parameters(), clip)
    torch.optim.SGD(model.parameters(), lr=1.0).step()
    return whole_weights(model)


@pytest.mark.parametrize(
    ("clip", "squares"), [(GLOBAL, 2626), (nn.ClipGradByNorm(1), [2525] * 4 + [101] * 2)]
)
def test_gradients_that_fsdp_has_gathered_are_clipped(two_ranks, clip, squares):
    assert two_ranks.run(clip_gathered, clip) == [pytest.approx(-GRADIENT / np.sqrt(squares))] * 2
