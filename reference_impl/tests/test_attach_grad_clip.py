import copy
import math

import pytest
import torch
from torch.testing import assert_close

from paddle_ref import attach_grad_clip, nn, optimizer

GLOBAL = nn.ClipGradByGlobalNorm(1.0)


def weights():
    return [torch.zeros(1, requires_grad=True) for _ in range(2)]


def loss_of(a, b):
    return (3 * a + 4 * b).sum()


def steps(parameters):
    return [-parameter.item() for parameter in parameters]


@pytest.mark.parametrize("name", ["SGD", "Adam", "AdamW", "RMSprop", "Adagrad", "NAdam"])
def test_it_equals_clipping_by_hand_before_weight_decay(name, device):
    ours = torch.nn.Linear(3, 2)
    theirs = copy.deepcopy(ours)
    first, second = (
        getattr(torch.optim, name)(m.parameters(), lr=0.1, weight_decay=0.5) for m in (ours, theirs)
    )
    attach_grad_clip(first, GLOBAL)
    for batch in torch.randn(5, 2, 8, 3):
        for model in (ours, theirs):
            model.zero_grad()
            for part in batch:  # Accumulated.
                model(part).square().sum().backward()
        norm = torch.cat([p.grad.flatten() for p in theirs.parameters()]).norm()
        assert norm > 1
        for parameter in theirs.parameters():
            parameter.grad /= norm
        first.step()
        second.step()
    assert_close(ours.state_dict(), theirs.state_dict())


@pytest.mark.parametrize(
    ("options", "own", "expected", "after"),
    [
        ({}, {}, [1, 1], math.sqrt(2)),
        ({"across_groups": True}, {}, [0.6, 0.8], 1),
        ({}, {"grad_clip": nn.ClipGradByGlobalNorm(2.0)}, [1, 2], math.sqrt(5)),
    ],
)
def test_parameter_groups(options, own, expected, after):
    a, b = weights()
    sgd = torch.optim.SGD([a], lr=1.0)
    handle = attach_grad_clip(sgd, GLOBAL, **options)
    sgd.add_param_group({"params": [b], **own})
    assert handle.last_norm is None
    loss_of(a, b).backward()
    sgd.step()
    assert steps([a, b]) == pytest.approx(expected)
    assert [handle.last_norm.item(), handle.last_clipped_norm.item()] == pytest.approx([5, after])


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("unscale_first", [False, True])
def test_grad_scaler(fused, unscale_first, device):
    parameters = [*weights(), torch.zeros(1, requires_grad=True)]
    parameters[2].need_clip = False
    sgd = torch.optim.SGD(parameters, lr=1.0, fused=fused)
    handle = attach_grad_clip(sgd, GLOBAL, error_if_nonfinite=True)
    scaler = torch.amp.GradScaler(device, init_scale=1024)
    for factor in (math.inf, 1.0):  # The step that overflows is skipped.
        sgd.zero_grad()
        scaler.scale((loss_of(*parameters[:2]) + 12 * parameters[2].sum()) * factor).backward()
        if unscale_first:
            scaler.unscale_(sgd)
        scaler.step(sgd)
        scaler.update()
    assert steps(parameters) == pytest.approx([0.6, 0.8, 12])
    assert (handle.last_norm.item(), scaler.get_scale()) == (5, 512)


@pytest.mark.parametrize("call", [lambda o, c: o.step(c), lambda o, c: o.step(closure=c)])
def test_a_closure(call):
    parameters = weights()
    sgd = torch.optim.SGD(parameters, lr=1.0)
    attach_grad_clip(sgd, GLOBAL)

    def closure():
        sgd.zero_grad()
        loss_of(*parameters).backward()
        return "the loss"

    assert call(sgd, closure) == "the loss"
    assert steps(parameters) == pytest.approx([0.6, 0.8])


def test_a_subclass_that_calls_super_is_clipped_once():
    class Logged(torch.optim.SGD):
        def step(self, closure=None):
            return super().step(closure)

    parameters = weights()
    torch.optim.SGD(parameters)  # This makes torch hook the base class's step as well.
    sgd = Logged(parameters, lr=1.0)
    handle = attach_grad_clip(sgd, GLOBAL)
    loss_of(*parameters).backward()
    sgd.step()
    assert handle.last_norm.item() == 5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scheduler_first", [False, True])
def test_remove_and_schedulers_in_either_order(scheduler_first):
    parameters = weights()
    sgd = torch.optim.SGD(parameters, lr=1.0)
    scheduler = torch.optim.lr_scheduler.StepLR(sgd, 1, 0.5) if scheduler_first else None
    handle = attach_grad_clip(sgd, GLOBAL)
    scheduler = scheduler or torch.optim.lr_scheduler.StepLR(sgd, 1, 0.5)
    for _ in range(2):
        sgd.zero_grad()
        loss_of(*parameters).backward()
        sgd.step()
        scheduler.step()
        handle.remove()
    assert steps(parameters) == pytest.approx([0.6 + 1.5, 0.8 + 2])
    attach_grad_clip(sgd, nn.ClipGradByValue(2.0))
    sgd.step()
    assert steps(parameters) == pytest.approx([2.6, 3.3])


def test_a_non_finite_group_stops_the_step_before_any_change():
    a, b = weights()
    sgd = torch.optim.SGD([{"params": [a]}, {"params": [b]}], lr=1.0)
    attach_grad_clip(sgd, GLOBAL, error_if_nonfinite=True)
    (3 * a + math.nan * b).sum().backward()
    with pytest.raises(RuntimeError, match="non-finite"):
        sgd.step()
    assert (a.item(), a.grad.item()) == (0, 3)


def test_what_cannot_be_got_right_is_refused():
    class Twice(torch.optim.SGD):
        def step(self, closure):
            return closure(), closure()

    with pytest.raises(TypeError, match="LBFGS"):
        attach_grad_clip(torch.optim.LBFGS(weights()), GLOBAL)
    with pytest.raises(ValueError, match="already has a clip"):
        attach_grad_clip(optimizer.SGD(1.0, weights(), grad_clip=GLOBAL), GLOBAL)
    attach_grad_clip(twice := Twice(weights()), GLOBAL)
    with pytest.raises(ValueError, match="already has a clip"):
        attach_grad_clip(twice, GLOBAL)
    with pytest.raises(RuntimeError, match="more than once"):
        twice.step(lambda: 0)
