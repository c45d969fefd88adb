import copy
import math
import types
import warnings

import pytest
import torch
from torch.testing import assert_close

from paddle_ref import ParamAttr, attach_grad_clip, nn, optimizer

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


class Logged(torch.optim.SGD):
    def step(self, closure=None):
        return super().step(closure)


def test_a_subclass_that_calls_super_is_clipped_once():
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


@pytest.mark.parametrize("with_closure", [False, True])
def test_a_step_that_was_kept_from_before_is_clipped_once(with_closure):
    parameters = weights()
    torch.optim.SGD(parameters)  # This makes torch hook the base class's step as well.
    sgd = Logged(parameters, lr=1.0)
    step = sgd.step
    handle = attach_grad_clip(sgd, GLOBAL)
    for failing in (step, sgd.step):
        with pytest.raises(ZeroDivisionError):
            failing(lambda: 1 / 0)
    backward = loss_of(*parameters).backward
    step(backward if with_closure else backward())
    assert (steps(parameters), handle.last_norm.item()) == (pytest.approx([0.6, 0.8]), 5)
    handle.remove()
    step(loss_of(*parameters).backward)
    assert steps(parameters) == pytest.approx([4.2, 5.6])


class Bare(torch.optim.Optimizer):
    def __init__(self, parameters):
        self.param_groups = [{"params": parameters}]

    def step(self):
        for parameter in self.param_groups[0]["params"]:
            parameter.data -= parameter.grad


class Scheduled(torch.optim.SGD):
    def __init__(self, parameters):
        super().__init__(parameters, lr=1.0)
        self.scheduler = torch.optim.lr_scheduler.StepLR(self, 1)
        self.callbacks = [self.zero_grad, self]


class WithAnOptionOfTheSameName(torch.optim.SGD):
    def __init__(self, parameters):
        super().__init__(parameters, lr=1.0)
        self.defaults["grad_clip"] = self.param_groups[0]["grad_clip"] = None


@pytest.mark.parametrize("cls", [Bare, Scheduled, WithAnOptionOfTheSameName])
def test_an_unusual_optimizer_that_wraps_nothing(cls):
    attach_grad_clip(unusual := cls(parameters := weights()), GLOBAL)
    loss_of(*parameters).backward()
    unusual.step()
    assert steps(parameters) == pytest.approx([0.6, 0.8])


class Holding(torch.optim.Optimizer):
    def __init__(self, sgd, inner):
        super().__init__(sgd.param_groups, {})
        self.inner = inner


def hiding(sgd):
    class Hiding(torch.optim.Optimizer):
        param_groups = property(lambda self: sgd.param_groups)

    return Hiding.__new__(Hiding)


@pytest.mark.parametrize(
    ("wrap", "message"),
    [
        (lambda sgd: Holding(sgd, sgd), r"Holding wraps.*optimizer\.inner"),
        (lambda sgd: Holding(sgd, [sgd]), "Holding wraps.*then; call paddle_ref.clip_grads_"),
        (lambda sgd: Holding(sgd, {"a": sgd}), "Holding wraps"),
        (lambda sgd: Holding(sgd, sgd.step), "Holding wraps"),
        (lambda sgd: Holding(sgd, torch.optim.SGD(weights())), "then; call"),
        (lambda sgd: types.SimpleNamespace(inner=sgd), "SimpleNamespace wraps"),
        (hiding, "Hiding wraps"),
    ],
)
def test_an_unknown_wrapper_is_refused(wrap, message):
    with pytest.raises(TypeError, match=message):
        attach_grad_clip(wrap(torch.optim.SGD(weights())), GLOBAL)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_an_optimizer_that_is_handed_the_scaler_must_be_unscaled_first():
    class Unscaling(torch.optim.SGD):
        _step_supports_amp_scaling = True

        def step(self, closure=None, grad_scaler=None):
            super().step()

    sgd = Unscaling(parameters := weights(), lr=1.0)
    handle = attach_grad_clip(sgd, GLOBAL)
    scaler = torch.amp.GradScaler("cpu")
    scaler.scale(loss_of(*parameters)).backward()
    with pytest.raises(RuntimeError, match=r"Unscaling.*unscale_"):
        scaler.step(sgd)
    scaler.unscale_(sgd)
    scaler.step(sgd)
    assert handle.last_norm.item() == 5


def slow_and_usual():
    layer = nn.BatchNorm1D(1, weight_attr=ParamAttr(learning_rate=0.1))
    return layer.weight, layer.bias


@pytest.mark.parametrize("late", [False, True])
def test_an_ignored_learning_rate_is_warned_of_once(late):
    slow, usual = slow_and_usual()
    sgd = torch.optim.SGD([usual] if late else [slow, usual])
    with warnings.catch_warnings(record=True, action="always") as caught:
        attach_grad_clip(sgd, GLOBAL)
        sgd.step()
        if late:
            sgd.add_param_group({"params": [slow]})
        sgd.step()
        sgd.add_param_group({"params": weights()})
        sgd.step()
    (warning,) = caught
    assert "SGD ignores ParamAttr(learning_rate=0.1)" in str(warning.message)
    assert warning.filename == __file__


@pytest.mark.filterwarnings("error")
def test_a_learning_rate_that_is_honoured_is_not_warned_of():
    slow, usual = slow_and_usual()
    grouped = torch.optim.SGD([{"params": [usual]}, {"params": [slow], "lr": 0.1 * 3}], lr=3)
    torch.optim.lr_scheduler.LambdaLR(grouped, lambda epoch: 0.5)
    for sgd, rate in (grouped, 1.5), (optimizer.SGD(2.0, [slow, usual]), 2):
        attach_grad_clip(sgd, GLOBAL, across_groups=True)
        slow.grad, usual.grad = torch.tensor([3.0]), torch.tensor([4.0])
        before = slow.item()
        sgd.step()
        assert before - slow.item() == pytest.approx(0.1 * rate * 0.6)
