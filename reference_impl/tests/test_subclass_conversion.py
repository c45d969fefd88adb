"""Subclasses keep their own code through conversion, and are synchronized or refused."""

import copy
import pickle

import pytest
import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch.testing import assert_close

from paddle_ref import nn

convert = nn.SyncBatchNorm.convert_sync_batchnorm
revert = nn.SyncBatchNorm.revert_sync_batchnorm


class Super(torch.nn.BatchNorm1d):
    def forward(self, x):
        return super().forward(x).relu()

    def _check_input_dim(self, x):
        super()._check_input_dim(x)


class NamedBase(torch.nn.BatchNorm1d):
    def forward(self, x):
        return torch.nn.BatchNorm1d.forward(self, x).relu()


class Functional(torch.nn.BatchNorm1d):
    def forward(self, x):
        running = self.running_mean, self.running_var
        return F.batch_norm(x, *running, self.weight * 2, training=self.training, eps=0.5).tanh()


class Native(torch.nn.BatchNorm1d):
    def forward(self, x):
        state = self.weight, self.bias, self.running_mean, self.running_var
        return -torch.batch_norm(x, *state, self.training, 0.3, self.eps, False)


class HalfOfTheChannels(torch.nn.BatchNorm1d):
    def forward(self, x):
        state = (t[:2] for t in (self.running_mean, self.running_var, self.weight, self.bias))
        return torch.cat([F.batch_norm(x[:, :2], *state, self.training), x[:, 2:]], 1)


class WithAnInnerLayer(Functional):
    def __init__(self, channels):
        super().__init__(channels)
        self.inner = torch.nn.Sequential(nn.BatchNorm1D(channels), Functional(channels))

    def forward(self, x):
        return self.inner(super().forward(x))


class Frozen(torch.nn.BatchNorm1d):
    def forward(self, x):
        return F.batch_norm(x, self.running_mean, self.running_var, self.weight, self.bias)


class AlwaysEvaluating(torch.nn.BatchNorm1d):
    def train(self, mode=True):
        return super().train(False)


class OtherEntry(torch.nn.BatchNorm1d):
    def normalize(self, x):
        return F.batch_norm(
            x, self.running_mean, self.running_var, self.weight, None, self.training
        )


class OfTorchsSync(torch.nn.SyncBatchNorm):
    def forward(self, x):
        return super().forward(x).relu()


class OfOurs(nn.BatchNorm1D):
    def forward(self, x):
        return super().forward(x).relu()


class OfOursFunctional(nn.BatchNorm1D):
    def forward(self, x):
        return F.batch_norm(x, self._mean, self._variance, self.weight, self.bias, self.training)


CLASSES = [Super, NamedBase, Functional, Native, HalfOfTheChannels, WithAnInnerLayer, Frozen]
CLASSES += [AlwaysEvaluating, OtherEntry, OfTorchsSync, OfOurs, OfOursFunctional]


def step(layer, x, dy):
    x = x.to(torch.get_default_device()).requires_grad_()
    y = getattr(layer.train(), "normalize", layer)(x)
    dx, d_weight = torch.autograd.grad(y, [x, layer.weight], dy.to(y))
    found = y.detach(), dx, layer.eval()(x).detach(), d_weight, *layer.state_dict().values()
    return [tensor.cpu() for tensor in found]


def step_on_part(rank, cls, xs, dys):
    layer = convert(convert(cls(4), dist.group.WORLD))
    return step(pickle.loads(pickle.dumps(copy.deepcopy(layer))), xs[rank], dys[rank])


@pytest.mark.parametrize("sizes", [(1, 4), (0, 5)])
@pytest.mark.parametrize("cls", CLASSES)
def test_two_ranks_equal_the_unconverted_layer_on_the_joined_batch(two_ranks, cls, sizes):
    x, dy = torch.randn(5, 4, 3) * 2 + 1, torch.randn(5, 4, 3)
    first, second = two_ranks.run(step_on_part, cls, x.split(sizes), dy.split(sizes))
    expected = step(cls(4), x, dy)
    joined = [*map(torch.cat, zip(first[:3], second[:3], strict=True)), first[3] + second[3]]
    assert_close(joined, expected[:4], rtol=1e-4, atol=1e-4)
    assert_close((first[4:], second[4:]), (expected[4:], expected[4:]))


@pytest.mark.parametrize("cls", CLASSES)
def test_one_process_keeps_behaviour_keys_and_class(cls):
    x, dy = torch.randn(2, 5, 4, 3)
    plain, layer = cls(4), convert(cls(4))
    assert isinstance(layer, cls)
    assert isinstance(layer, nn.SyncBatchNorm)
    assert list(layer.state_dict()) == list(plain.state_dict())
    assert_close(step(layer, x, dy), step(plain, x, dy))
    back = revert(convert(layer))
    assert (type(back), set(vars(back))) == (cls, set(vars(plain)))
    assert_close(step(back, x, dy), step(plain, x, dy))


def with_forward(forward, base=torch.nn.BatchNorm1d):
    return torch.nn.Sequential(type("Custom", (base,), {"forward": forward})(2))


def by_hand(self, x):
    return (x - x.mean((0, 2), keepdim=True)) / x.std((0, 2), keepdim=True)


def own_statistics(self, x):
    return F.batch_norm(x, x.detach().mean((0, 2)), x.detach().var((0, 2)))


def as_instance_norm(self, x):
    return F.batch_norm(x.reshape(1, -1, 3), None, None, training=True).view_as(x)


def unknown_operation(self, x):
    return torch.native_batch_norm(x, None, None, None, None, True, 0.1, 1e-5)[0]


def recomputed_in_backward(self, x):
    arguments = x, self.running_mean, self.running_var, None, None, True
    return torch.utils.checkpoint.checkpoint(F.batch_norm, *arguments, use_reentrant=True)


@pytest.mark.parametrize(
    ("model", "batch", "reason"),
    [
        (with_forward(by_hand), 4, "statistics by itself"),
        (with_forward(by_hand, nn.BatchNorm1D), 4, "statistics by itself"),
        (with_forward(own_statistics), 4, "statistics by itself"),
        (with_forward(as_instance_norm), 4, "folded into the channels"),
        (with_forward(as_instance_norm), 1, "folded into the channels"),
        (with_forward(unknown_operation), 4, "statistics by itself"),
        (with_forward(lambda self, x: x.tanh()), 4, "reached none of"),
        (with_forward(recomputed_in_backward), 4, "autograd switched off"),
    ],
)
def test_a_forward_that_cannot_be_synchronized_raises_in_training(model, batch, reason):
    x = torch.randn(batch, 2, 3, requires_grad=True)
    expected = model(x)
    assert_close(convert(model, skip="0")(x), expected)
    with pytest.raises(RuntimeError, match=rf"'0', a Custom, .*{reason}.*skip="):
        convert(model)(x)


def renormalized(rank):
    model = with_forward(lambda self, x: torch.nn.BatchNorm1d.forward(self, x) * x.std((0, 2))[0])
    with pytest.warns(UserWarning, match="stay local to each rank"):
        convert(model)(torch.randn(4, 2, 3))


def test_statistics_taken_beside_batch_norms_draw_a_warning(two_ranks):
    two_ranks.run(renormalized)


def test_a_non_finite_batch_is_kept_out_of_an_intercepted_call():
    layer = convert(Functional(1), skip_nonfinite=True)
    layer(torch.tensor([[0.0], [torch.nan]]))
    assert (layer.running_mean.item(), layer.running_var.item()) == (0, 1)


def test_a_method_kept_as_a_hook_or_attribute_follows_the_new_layer():
    class Noisy(torch.nn.BatchNorm1d):
        def __init__(self):
            super().__init__(1)
            self.read_mode = self._mode
            self.register_forward_hook(self._mode)

        def _mode(self, *_):
            return self.training

    layer = convert(Noisy()).eval()
    assert (layer.read_mode(), layer(torch.ones(2, 1))) == (False, False)


def test_an_inner_layer_cannot_be_skipped_alone():
    with pytest.raises(TypeError, match="holds a skipped layer"):
        convert(WithAnInnerLayer(2), skip="inner.1")


def compiled_steps(rank, sizes):
    """The ranks change their sizes at different steps, so they do not recompile together."""
    torch.compiler.reset()
    torch.manual_seed(rank)
    layers = nn.BatchNorm1D(4, data_format="NLC"), torch.nn.BatchNorm1d(4), Functional(4), OfOurs(4)
    eager = convert(torch.nn.Sequential(*layers))
    twin = copy.deepcopy(eager)
    compiled = torch.compile(twin, fullgraph=True, backend="aot_eager")
    for size in sizes[rank]:
        x, dy = torch.randn(size, 4, 4, requires_grad=True), torch.randn(size, 4, 4)
        found, expected = (
            (y := model(x), torch.autograd.grad(y, [x, *own[0].parameters()], dy), own.state_dict())
            for model, own in ((compiled, twin), (eager, eager))
        )
        assert_close(found, expected, rtol=1e-3, atol=1e-4)


def test_a_compiled_model_survives_a_change_of_batch_size(two_ranks):
    two_ranks.run(compiled_steps, [(4, 3, 5), (2, 2, 0)])
