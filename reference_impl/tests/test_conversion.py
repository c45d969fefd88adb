import copy
import functools
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from paddle_ref import ParamAttr, nn

convert = nn.SyncBatchNorm.convert_sync_batchnorm
revert = nn.SyncBatchNorm.revert_sync_batchnorm
TORCH_OPTIONS = [{}, {"momentum": None}, {"affine": False}, {"track_running_stats": False}]


@pytest.mark.parametrize("options", TORCH_OPTIONS)
def test_a_torch_layer_keeps_torchs_conventions_and_keys(options, device):
    original = torch.nn.BatchNorm2d(3, eps=0.01, **options)
    layer = convert(copy.deepcopy(original))
    assert isinstance(layer, nn.SyncBatchNorm)
    assert not isinstance(layer, torch.nn.SyncBatchNorm)
    for training, x in zip([True, True, False], torch.randn(3, 2, 3, 2, 2), strict=True):
        assert_close(layer.train(training)(x), original.train(training)(x))
    assert_close(layer.state_dict(), original.state_dict())
    layer.load_state_dict(original.state_dict())
    assert repr(revert(layer)) == repr(original)
    with pytest.raises(ValueError, match="4D input"):
        layer(torch.ones(2, 3))


@pytest.mark.parametrize("cls", [nn.BatchNorm1D, torch.nn.BatchNorm1d, torch.nn.SyncBatchNorm])
def test_a_round_trip_keeps_sharing_hooks_mode_and_attributes(cls):
    shared, calls = cls(2).eval(), []
    handle = shared.register_forward_hook(lambda module, *_: calls.append(type(module)))
    shared.register_load_state_dict_pre_hook(lambda module, *_: calls.append(type(module)))
    shared.weight.requires_grad_(False)
    weight, names = shared.weight, set(vars(shared))
    model = torch.nn.Sequential(shared, shared, torch.nn.ModuleDict({"again": shared}))
    del shared
    for change in (convert, convert, revert):
        assert change(model) is model
        assert model[0] is model[1] is model[2]["again"]
        assert (model[0].weight is weight, model[0].training) == (True, False)
        assert isinstance(model[0], nn.SyncBatchNorm) == (change is not revert)
        calls.clear()
        model[0](torch.ones(2, 2))
        model[0].load_state_dict(model[0].state_dict())
        assert calls == [type(model[0])] * 2
    assert (type(model[0]), set(vars(model[0])), weight.requires_grad) == (cls, names, False)
    handle.remove()
    assert not model[0]._forward_hooks


def test_a_layer_built_directly_reverts_to_a_plain_one():
    layer, x = nn.SyncBatchNorm(2), torch.randn(3, 2, 2)
    plain = revert(copy.deepcopy(layer))
    assert not isinstance(plain, nn.SyncBatchNorm)
    assert_close((plain(x), plain.state_dict()), (layer(x), layer.state_dict()))


def with_activation(base):
    class WithActivation(base):
        def forward(self, x):
            return super().forward(x).relu()

    return WithActivation(2)


def patched():
    layer = torch.nn.BatchNorm1d(2)
    layer.forward = torch.relu
    return layer


@pytest.mark.parametrize(
    ("make", "reason"),
    [(torch.nn.LazyBatchNorm1d, "has not run"), (patched, "has its own forward")],
)
def test_a_refusal_is_short_and_comes_before_any_change(make, reason):
    refused = torch.nn.Sequential(*(make() for _ in range(100)))
    model = torch.nn.Sequential(first := nn.BatchNorm1D(2), refused)
    with pytest.raises(TypeError, match=rf"layer '1\.0', a \w+, {reason}.*99 more") as error:
        convert(model)
    assert len(str(error.value)) < 200
    assert model[0] is first
    assert isinstance(convert(model, skip=refused)[0], nn.SyncBatchNorm)


@pytest.mark.parametrize(
    ("skip", "converted"),
    [
        ("head", ["stem"]),
        (["head.1"], ["stem", "head.0"]),
        (["alias"], ["head.0", "head.1"]),
        (torch.nn.BatchNorm2d, ["stem", "head.1"]),
        ((name for name in ["stem", torch.nn.BatchNorm2d]), ["head.1"]),
    ],
)
def test_chosen_layers_are_skipped(skip, converted):
    stem, head = nn.BatchNorm1D(1), torch.nn.Sequential(torch.nn.BatchNorm2d(1), nn.BatchNorm2D(1))
    model = convert(torch.nn.ModuleDict({"stem": stem, "head": head, "alias": stem}), skip=skip)
    assert [
        path for path, m in model.named_modules() if isinstance(m, nn.SyncBatchNorm)
    ] == converted


@pytest.mark.parametrize("skip", ["haed", [nn.BatchNorm1D(1)], [0]])
def test_skipping_what_is_not_there_is_an_error(skip):
    with pytest.raises(ValueError, match="not in the model"):
        convert(torch.nn.ModuleDict({"head": nn.BatchNorm1D(1)}), skip=skip)


TRACED = [
    lambda: convert(torch.nn.BatchNorm1d(2)),
    lambda: convert(with_activation(torch.nn.BatchNorm1d)),
    lambda: convert(with_activation(nn.BatchNorm1D)),
    lambda: nn.BatchNorm1D(2, data_format="NLC"),
    lambda: nn.SyncBatchNorm(2),
]


@pytest.mark.parametrize("hooked", [False, True])
@pytest.mark.parametrize("make", TRACED)
def test_a_model_traced_with_fx_still_follows_its_mode(make, hooked):
    model, x = torch.nn.Sequential(make()).eval(), torch.randn(3, 2, 2)
    if hooked:
        model[0].register_forward_hook(lambda module, args, y: y + 1)
    traced = torch.fx.symbolic_trace(copy.deepcopy(model))
    for training in (False, True, False):
        assert_close(traced.train(training)(x), model.train(training)(x))


@pytest.mark.parametrize("make", TRACED)
def test_a_bare_layer_traces_in_evaluation_only(make):
    layer, x = make(), torch.randn(3, 2, 2)
    layer(x)
    with pytest.raises(RuntimeError, match="call eval"):
        torch.fx.symbolic_trace(layer)
    assert_close(torch.fx.symbolic_trace(layer.eval())(x), layer(x))


@pytest.mark.parametrize("base", [torch.nn.BatchNorm1d, torch.nn.SyncBatchNorm])
def test_a_subclass_that_only_sets_defaults_converts_and_comes_back(base):
    class Slow(base):
        def __init__(self):
            super().__init__(2, momentum=0.01)

    assert convert(Slow()).momentum == 0.01
    assert not isinstance(convert(Slow()), torch.nn.SyncBatchNorm)
    assert type(revert(convert(Slow()))) is Slow


def test_a_subclass_of_the_sync_layer_keeps_its_forward():
    layer = convert(with_activation(nn.SyncBatchNorm))
    assert layer(torch.randn(8, 2)).min() == 0
    with pytest.raises(TypeError, match="has its own forward"):
        revert(layer)


def assigned(layer):
    layer.load_state_dict(nn.BatchNorm1D(1).state_dict(), assign=True)
    return layer


@pytest.mark.parametrize(
    "through", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m)), assigned, convert]
)
def test_the_flags_of_a_parameter_survive(through):
    layer = nn.SyncBatchNorm(1, weight_attr=ParamAttr(learning_rate=0.5))
    layer.bias.need_clip = False
    layer = through(layer)
    assert (layer.weight.need_clip, layer.bias.need_clip) == (True, False)
    assert layer.weight.optimize_attr == {"learning_rate": 0.5}


def test_arrays_load_and_only_a_false_attr_may_be_missing():
    state = {"0._mean": np.float32([2]), "0._variance": np.float32([3]), "0.bias": np.float32([4])}
    model = torch.nn.Sequential(nn.BatchNorm1D(1, weight_attr=False))
    model.load_state_dict(state)
    assert [t.item() for t in model.state_dict().values()] == [1, 4, 2, 3]
    with pytest.raises(RuntimeError, match=r"0\.weight"):
        torch.nn.Sequential(nn.BatchNorm1D(1)).load_state_dict(state)


def train_released_model(rank):
    """The first release wrote the file: a model, a batch, and its results on one process."""
    path = Path(__file__).parent / "released" / "whole_batch_norms.pt"
    saved = torch.load(path, torch.get_default_device(), weights_only=False)
    model, rows = saved["model"], slice(None) if rank is None else slice(rank, None, 2)
    y = model(saved["x"][rows])
    (d_weight,) = torch.autograd.grad(y, model[0].weight, saved["dy"][rows])
    if rank is not None:
        torch.distributed.all_reduce(d_weight)
    found = y, d_weight, model.state_dict()
    assert_close(found, (saved["y"][rows], saved["d_weight"], saved["state"]), rtol=1e-4, atol=1e-4)
    return [type(layer).__name__ for layer in revert(model)], model[0].weight.need_clip


def test_a_model_pickled_whole_by_the_first_release_loads_and_trains(two_ranks):
    expected = ["BatchNormND", "BatchNorm1D", "BatchNorm1d", "BatchNorm1D"], False
    assert [train_released_model(None), *two_ranks.run(train_released_model)] == [expected] * 3


class KeepsAFunction(torch.nn.BatchNorm1d):
    def __init__(self, kind):
        super().__init__(1)
        plain = torch.nn.BatchNorm1d.forward
        self.norm = (
            functools.partial(plain, self) if kind == "partial" else lambda x: plain(self, x)
        )

    def forward(self, x):
        return self.norm(x)


@pytest.mark.parametrize("kind", ["partial", "lambda"])
def test_a_layer_whose_function_would_miss_eval_is_refused(kind):
    with pytest.raises(TypeError, match="keeps in norm a function"):
        nn.SyncBatchNorm.convert_sync_batchnorm(KeepsAFunction(kind))


def test_a_parametrized_layer_is_neither_converted_nor_reverted():
    for layer, change in (
        (torch.nn.BatchNorm1d(1), nn.SyncBatchNorm.convert_sync_batchnorm),
        (nn.SyncBatchNorm(1), nn.SyncBatchNorm.revert_sync_batchnorm),
    ):
        torch.nn.utils.parametrize.register_parametrization(layer, "weight", torch.nn.Identity())
        with pytest.raises(TypeError, match="has a parametrization"):
            change(layer)
