import copy
import functools
import pickle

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


class AlwaysFrozen(torch.nn.BatchNorm1d):
    def train(self, mode=True):
        return super().train(False)


@pytest.mark.parametrize(
    "make",
    [
        functools.partial(with_activation, torch.nn.BatchNorm1d),
        functools.partial(with_activation, nn.BatchNorm1D),
        functools.partial(AlwaysFrozen, 2),
        torch.nn.LazyBatchNorm1d,
        patched,
    ],
)
def test_behaviour_that_would_be_lost_is_refused_before_any_change(make):
    model = torch.nn.Sequential(first := nn.BatchNorm1D(2), torch.nn.Sequential(make()))
    with pytest.raises(TypeError, match=r"layer '1\.0', a \w+, has its own"):
        convert(model)
    assert model[0] is first


def test_a_subclass_that_only_sets_defaults_converts_and_comes_back():
    class Slow(torch.nn.BatchNorm1d):
        def __init__(self):
            super().__init__(2, momentum=0.01)

    assert convert(Slow()).momentum == 0.01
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
