"""Derivatives of every order across real processes, against one process and finite differences."""

import pytest
import torch
import torch.distributed as dist
from torch.testing import assert_close

from paddle_ref import nn

convert = nn.SyncBatchNorm.convert_sync_batchnorm


class Shared(torch.autograd.Function):
    """A tensor that every rank holds alike. Its gradient is the sum of the ranks' gradients."""

    @staticmethod
    def forward(ctx, x):
        return x.clone()

    @staticmethod
    def backward(ctx, grad):
        return Summed.apply(grad)


class Summed(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        x = x.clone(memory_format=torch.contiguous_format)
        dist.all_reduce(x)
        return x

    @staticmethod
    def backward(ctx, grad):
        return Shared.apply(grad)


def check_finite_differences(rank, split):
    torch.manual_seed(0)
    layer = nn.SyncBatchNorm(2).double()

    def whole(*inputs):
        x, weight, bias = map(Shared.apply, inputs)
        state = {"weight": weight, "bias": bias}
        y = torch.func.functional_call(layer, state, x[split:] if rank else x[:split])
        return Summed.apply(torch.cat([x[:split] * 0, y] if rank else [y, x[split:] * 0]))

    inputs = [torch.randn(s, dtype=torch.float64, requires_grad=True) for s in ((3, 2), 2, 2)]
    return torch.autograd.gradcheck(whole, inputs) and torch.autograd.gradgradcheck(whole, inputs)


@pytest.mark.parametrize("split", [1, 0], ids=["uneven", "an empty rank"])
def test_first_and_second_derivatives_match_finite_differences(two_ranks, split):
    assert two_ranks.run(check_finite_differences, split) == [True, True]


class Textbook(torch.nn.BatchNorm1d):
    """torch's own layer has a wrong third derivative."""

    def forward(self, x):
        variance, mean = torch.var_mean(x, (0, 2), correction=0, keepdim=True)
        return (x - mean) / (variance + self.eps).sqrt() * self.weight[:, None] + self.bias[:, None]


def critic(norm):
    torch.manual_seed(0)
    layers = norm(3), torch.nn.Tanh(), torch.nn.Conv1d(3, 3, 1), norm(3), torch.nn.Softplus()
    model = torch.nn.Sequential(*layers).double()
    for parameter in model.parameters():
        torch.nn.init.uniform_(parameter, 0.5, 1.5)
    return model


def penalized(model, x, order):
    x = x.to(torch.get_default_device()).requires_grad_()
    loss = model(x).square().sum()
    for _ in range(order - 1):
        (slope,) = torch.autograd.grad(loss, x, create_graph=True)
        loss = slope.square().sum()
    return [grad.cpu() for grad in torch.autograd.grad(loss, [x, *model.parameters()])]


def penalized_part(rank, norm, parts, order):
    return penalized(convert(critic(norm)), parts[rank], order)


@pytest.mark.parametrize(
    ("norm", "sizes", "order"),
    [
        (nn.BatchNorm1D, (2, 2, 2), 2),
        (nn.BatchNorm1D, (0, 1, 4), 2),
        (torch.nn.BatchNorm1d, (3, 0, 1), 2),
        (nn.BatchNorm1D, (2, 0, 3), 3),
    ],
)
def test_a_gradient_penalty_equals_one_process(three_ranks, norm, sizes, order):
    x = torch.randn(sum(sizes), 3, 2, dtype=torch.float64) + 5
    found = three_ranks.run(penalized_part, norm, [part.clone() for part in x.split(sizes)], order)
    inputs, *parameters = zip(*found, strict=True)
    expected = penalized(critic(Textbook), x, order)
    assert_close([torch.cat(inputs), *map(sum, parameters)], expected, rtol=1e-8, atol=1e-8)


def penalty_on_parameter_gradients(rank, x):
    """Only the rank with data asks for its input's gradient, so the ranks' graphs differ."""
    model = critic(Textbook) if rank is None else convert(critic(nn.BatchNorm1D))
    x = torch.empty(0, 3, 2).double() if rank else x.to(model[0].weight).requires_grad_()
    wanted = [*model.parameters(), *([] if rank else [x])]
    grads = torch.autograd.grad(model(x).square().sum(), wanted, create_graph=True)
    sum(grad.square().sum() for grad in grads).backward()
    return [parameter.grad.cpu() for parameter in model.parameters()]


def test_ranks_that_need_different_gradients_still_meet(two_ranks):
    x = torch.randn(4, 3, 2, dtype=torch.float64)
    found = map(sum, zip(*two_ranks.run(penalty_on_parameter_gradients, x), strict=True))
    assert_close(list(found), penalty_on_parameter_gradients(None, x))


def compiled_penalty(rank):
    model = torch.nn.Sequential(nn.SyncBatchNorm(3), torch.nn.ReLU(inplace=True))
    compiled = torch.compile(model, backend="eager", fullgraph=True)
    compiled(torch.randn(2, 3)).sum().backward()
    with pytest.raises(RuntimeError, match="no double backward"):
        penalized(compiled, torch.randn(2, 3), 2)


def test_the_compiler_backend_that_would_drop_the_penalty_raises(two_ranks):
    two_ranks.run(compiled_penalty)
