"""What load_pdparams accepts and refuses. The conformance tests hold it to real releases."""

import copy
import os
import pickle

import numpy as np
import pytest
import torch
from torch import nn

from paddle_ref import load_pdparams, save_pdparams
from paddle_ref.nn import BatchNorm1D

WEIGHT = np.float32([[1, 2], [3, 4]])
TRANSPOSED = [[1, 3], [2, 4]]


@pytest.fixture
def saved(tmp_path):
    def save(content, protocol=4):
        (tmp_path / "net.pdparams").write_bytes(pickle.dumps(content, protocol))
        return tmp_path / "net.pdparams"

    return save


@pytest.mark.parametrize("protocol", [2, 3, 4])
@pytest.mark.parametrize(
    "content",
    [
        {"weight": WEIGHT, "StructuredToParameterName@@": {"weight": "linear_0.w_0"}},
        {"weight": ("linear_0.w_0", WEIGHT)},
        {"weight": np.asfortranarray(WEIGHT)},
        {"weight": WEIGHT.astype(">f8")},
        {"weight": (WEIGHT.view(np.uint32) >> 16).astype(np.uint16)},
        {
            "weight@@.0": WEIGHT[0],
            "weight@@.1": WEIGHT[1],
            "UnpackBigParamInfor@@": {
                "weight": {"OriginShape": (2, 2), "slices": ["weight@@.0", "weight@@.1"]}
            },
        },
    ],
)
def test_a_square_weight_is_transposed_however_it_is_stored(saved, content, protocol):
    layer = nn.Linear(2, 2, bias=False)
    load_pdparams(layer, saved(content, protocol))
    assert layer.weight.tolist() == TRANSPOSED


def test_every_misfit_is_named_and_nothing_is_loaded(saved):
    model = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 3, bias=False))
    before = copy.deepcopy(model.state_dict())
    path = saved({"0.weight": WEIGHT, "1.weight": WEIGHT, "head.bias": WEIGHT[0]})
    faults = r"'0.bias' is missing.*\n.*'head.bias' has no place.*\n.*'1.weight'.*needs \(2, 3\)"
    with pytest.raises(ValueError, match=faults):
        load_pdparams(model, path)
    torch.testing.assert_close(model.state_dict(), before)


def test_tied_weights_must_agree_in_the_file(saved):
    model = nn.Sequential(nn.Embedding(2, 2), nn.Linear(2, 2, bias=False))
    model[1].weight = model[0].weight
    load_pdparams(model, saved({"0.weight": WEIGHT, "1.weight": WEIGHT.T}))
    with pytest.raises(ValueError, match=r"'0\.weight' is tied"):
        load_pdparams(model, saved({"0.weight": WEIGHT, "1.weight": WEIGHT}))
    assert model[1].weight.tolist() == WEIGHT.tolist()


def test_a_batch_norm_without_a_bias_needs_none_in_the_file(saved):
    model = nn.Sequential(BatchNorm1D(2, bias_attr=False))
    load_pdparams(model, saved({f"0.{key}": WEIGHT[0] for key in ("weight", "_mean", "_variance")}))
    assert model[0]._mean.tolist() == [1, 2]
    assert model[0].bias.tolist() == [0, 0]


def test_code_in_a_file_is_not_run(saved, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(ValueError, match=r"asks to run '\w+\.mkdir'"):
        load_pdparams(nn.Linear(2, 2), saved({"weight": MakesAFolder()}))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ([WEIGHT], "holds no dict"),
        ({"model": {"weight": WEIGHT}}, "'model' is no tensor"),
        ({"weight": np.array([None])}, "array of object"),
    ],
)
def test_other_content_is_refused_with_its_cause(saved, content, cause):
    with pytest.raises(ValueError, match=cause):
        load_pdparams(nn.Linear(2, 2), saved(content))


def test_a_file_of_torch_is_named_as_one(tmp_path):
    torch.save(nn.Linear(2, 2).state_dict(), tmp_path / "net.pt")
    with pytest.raises(ValueError, match=r"torch\.save"):
        load_pdparams(nn.Linear(2, 2), tmp_path / "net.pt")


@pytest.mark.parametrize("size", [0, 100])
def test_a_cut_file_is_refused(saved, size):
    path = saved({"weight": WEIGHT})
    os.truncate(path, size)
    with pytest.raises(ValueError, match=r"net\.pdparams' is not a state dict.*(input|truncated)"):
        load_pdparams(nn.Linear(2, 2), path)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: nn.utils.spectral_norm(nn.Linear(2, 2)), "computed from others"),
        (lambda: nn.Linear(2, 2, device="meta"), "holds values"),
        (lambda: nn.LazyLinear(2), "holds values"),
    ],
)
def test_a_model_that_cannot_be_saved_leaves_the_old_file(saved, build, cause):
    path = saved({"weight": WEIGHT})
    before = path.read_bytes()
    with pytest.raises(ValueError, match=cause):
        save_pdparams(build(), path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float64])
def test_saving_and_loading_keep_every_digit(tmp_path, dtype):
    first, second = (nn.MultiheadAttention(4, 2, kdim=3, dtype=dtype) for _ in range(2))
    save_pdparams(first, tmp_path / "net.pdparams")
    load_pdparams(second, tmp_path / "net.pdparams")
    torch.testing.assert_close(second.state_dict(), first.state_dict(), rtol=0, atol=0)
