import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from paddle_ref import clip_grads_, nn
from paddle_ref._clipping import compiled, norms
from paddle_ref.fluid.clip import GradientClipByGlobalNorm
from paddle_ref.fluid.dygraph_grad_clip import GradClipByGlobalNorm

CLIPS = [nn.ClipGradByValue, nn.ClipGradByNorm, nn.ClipGradByGlobalNorm]
DTYPES = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
GLOBAL = nn.ClipGradByGlobalNorm(1.0)


@pytest.fixture(params=["compiled", "without Numba", "as on an accelerator"])
def either_path(request, monkeypatch, device):
    if request.param == "compiled" and (device != "cpu" or compiled._kernels() is None):
        pytest.skip("needs Numba and a CPU")
    if request.param == "without Numba":
        monkeypatch.setattr(compiled, "_kernels", lambda: None)
    if request.param == "as on an accelerator":
        monkeypatch.setattr(norms, "on_host", lambda tensor: False)


def holding(*grads):
    parameters = []
    for grad in map(torch.as_tensor, grads):
        parameters.append(torch.empty(grad.shape, dtype=grad.dtype, device=grad.device))
        parameters[-1].grad = grad
    return parameters


def values(parameters):
    return [value for p in parameters for value in p.grad.to_dense().flatten().tolist()]


@pytest.mark.parametrize("cls", [type(GLOBAL), GradientClipByGlobalNorm, GradClipByGlobalNorm])
@pytest.mark.parametrize("container", [list, iter, set, lambda p: filter(torch.is_tensor, p)])
def test_any_generation_and_any_iterable(cls, container):
    parameters = holding([3.0], [4.0])
    first = parameters[0].grad
    assert clip_grads_(container([*parameters, torch.ones(1)]), cls(1.0)).item() == 5
    assert values(parameters) == pytest.approx([0.6, 0.8])
    assert parameters[0].grad is first


def test_one_tensor_is_one_parameter_and_only_the_global_norm_is_returned():
    (parameter,) = holding([3.0, 4.0])
    assert clip_grads_(parameter, nn.ClipGradByNorm(1.0)) is None
    assert values([parameter]) == pytest.approx([0.6, 0.8])


@pytest.mark.usefixtures("either_path")
def test_exempt_and_repeated_parameters():
    tied, exempt = holding([3.0, 4.0], [12.0])
    exempt.need_clip = False
    assert clip_grads_([tied, exempt, tied], GLOBAL).item() == 5
    assert values([tied, exempt]) == pytest.approx([0.6, 0.8, 12])


@pytest.mark.parametrize("shape", [(2,), (1, 2)], ids=["one tensor", "two views"])
@pytest.mark.usefixtures("either_path")
def test_two_parameters_that_share_a_gradient_each_count_and_are_scaled_once(shape):
    a, b = torch.zeros(2, requires_grad=True), torch.zeros(shape, requires_grad=True)
    loss = (a + (b if b.ndim == 1 else b.view(2))) @ torch.tensor([3.0, 4.0])
    a.grad, b.grad = torch.autograd.grad(loss, [a, b])
    assert a.grad.data_ptr() == b.grad.data_ptr()
    assert clip_grads_([a, b], GLOBAL).item() == pytest.approx(50**0.5)
    assert values([a, b]) == pytest.approx([3 / 50**0.5, 4 / 50**0.5] * 2)


def test_empty_input_is_reported():
    with pytest.raises(ValueError, match="iterator serves once"):
        clip_grads_(iter([]), GLOBAL)
    with pytest.warns(UserWarning, match="nothing is clipped"):
        assert clip_grads_([], GLOBAL).item() == 0


@pytest.mark.parametrize(
    ("parameters", "clip", "message"),
    [
        (torch.nn.Linear(1, 1), GLOBAL, "model.parameters"),
        (torch.nn.Linear(1, 1).named_parameters(), GLOBAL, "one is a tuple"),
        (holding([1.0]), 1.0, "must be a clip object"),
        (holding([1j]), GLOBAL, "complex64"),
    ],
)
def test_a_mistake_is_named(parameters, clip, message):
    with pytest.raises(TypeError, match=message):
        clip_grads_(parameters, clip)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.usefixtures("either_path")
def test_awkward_tensors_of_mixed_dtypes(dtype):
    grads = [
        torch.tensor(2.0, dtype=dtype),
        torch.empty(0, 3, dtype=dtype),
        torch.randn(5, 7).to(dtype).T,
        torch.randn(300, 100).to(dtype)[::2, 1:],
        torch.randn(16, 8, 9, 9).to(dtype, memory_format=torch.channels_last),
        *(torch.randn(3).to(other) for other in DTYPES),
    ]
    before = [grad.double().clone() for grad in grads]
    norm = torch.cat([grad.flatten() for grad in before]).norm()
    assert_close(clip_grads_(holding(*grads), GLOBAL), norm, rtol=1e-6, atol=0)
    for grad, old in zip(grads, before, strict=True):
        tolerance = max(torch.finfo(grad.dtype).eps, 1e-6)
        assert_close(grad.double(), old / norm, rtol=tolerance, atol=1e-7)


@pytest.mark.parametrize("cls", CLIPS[1:])
@pytest.mark.parametrize(
    ("dtype", "size", "limit"),
    [
        (torch.float32, 1e25, 1.0),
        (torch.float32, 1e-25, 1e-25),
        (torch.float32, 1e-21, 1e-22),
        (torch.bfloat16, 2.0**100, 1.0),
        (torch.float16, 2.0**13, 0.001),
        (torch.float64, 1e200, 1.0),
        (torch.float64, 1e-200, 1e-200),
    ],
)
@pytest.mark.parametrize("padding", [0, 10_000])
@pytest.mark.usefixtures("either_path")
def test_squares_that_overflow_or_underflow(cls, dtype, size, limit, padding):
    grad = torch.tensor([0.0] * padding + [3 * size, 4 * size], dtype=dtype)
    clip_grads_(holding(grad), cls(limit))
    expected = pytest.approx([0.6 * limit, 0.8 * limit], rel=2 * torch.finfo(dtype).eps, abs=0)
    assert grad[-2:].tolist() == expected


def test_a_factor_too_small_for_float32():
    parameters = holding([2.4e38, 3.2e38])
    assert clip_grads_(parameters, nn.ClipGradByGlobalNorm(1e-10)).item() == pytest.approx(4e38)
    assert values(parameters) == pytest.approx([6e-11, 8e-11], rel=1e-6, abs=0)


def test_a_bound_beyond_float16():
    parameters = holding(torch.tensor([math.inf, 1.0], dtype=torch.float16))
    clip_grads_(parameters, nn.ClipGradByValue(1e6))
    assert values(parameters) == [65504, 1]


@pytest.mark.parametrize("fill", [torch.Tensor.normal_, lambda t: t.fill_(0.1)])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.usefixtures("either_path")
def test_the_norm_of_fifty_million_values(fill, dtype):
    million = fill(torch.empty(1_000_000)).to(dtype)
    exact = math.sqrt(50 * million.double().square().sum().item())
    assert clip_grads_(holding(million.repeat(50)), GLOBAL).item() == pytest.approx(exact, rel=1e-6)


@pytest.mark.parametrize(
    ("cls", "expected"), list(zip(CLIPS, [[1, 0, 1], *[[0.6, 0, 0.8]] * 2], strict=True))
)
def test_repeated_rows_of_a_sparse_gradient(cls, expected, device):
    table = torch.nn.Embedding(3, 1, sparse=True)
    (table(torch.tensor([0, 0, 2]))[:, 0] @ torch.tensor([1.5, 1.5, 4.0])).backward()
    clip_grads_([*holding([0.0]), table.weight], cls(1.0))
    assert table.weight.grad.is_sparse
    assert values([table.weight]) == pytest.approx(expected)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs 1 CUDA device(s)")
def test_gradients_on_cuda_and_on_the_cpu_together():
    parameters = holding([3.0], torch.tensor([4.0], device="cuda"))
    assert clip_grads_(parameters, GLOBAL).item() == 5
    assert values(parameters) == pytest.approx([0.6, 0.8])


@pytest.mark.parametrize("cls", CLIPS)
@pytest.mark.parametrize("bad", [math.nan, math.inf])
@pytest.mark.usefixtures("either_path")
def test_error_if_nonfinite_changes_nothing(cls, bad):
    parameters = holding([30.0], [bad])
    with pytest.raises(RuntimeError, match=f"non-finite norm .{bad}"):
        clip_grads_(parameters, cls(1.0), error_if_nonfinite=True)
    assert parameters[0].grad.item() == 30


# The laws of clipping.

grads = st.lists(
    st.lists(st.floats(-(2.0**100), 2.0**100, width=32), min_size=1, max_size=4).map(torch.tensor),
    min_size=1,
    max_size=4,
)
limits = st.floats(1e-3, 1e3)


def clipped(clip, tensors):
    copies = [tensor.clone() for tensor in tensors]
    clip_grads_(holding(*copies), clip)
    return copies


@given(grads, limits)
def test_the_result_is_within_the_limit(tensors, limit):
    by_value, by_norm, jointly = (clipped(cls(limit), tensors) for cls in CLIPS)
    assert torch.cat(by_value).abs().max() <= limit * (1 + 1e-6)
    assert max(grad.double().norm() for grad in by_norm) <= limit * (1 + 1e-6)
    assert torch.cat(jointly).double().norm() <= limit * (1 + 1e-6)


@given(grads, limits)
def test_the_norms_keep_the_direction(tensors, limit):
    by_norm, jointly = (clipped(cls(limit), tensors) for cls in CLIPS[1:])
    for old, new in [*zip(tensors, by_norm, strict=True), (torch.cat(tensors), torch.cat(jointly))]:
        old, new = old.double(), new.double()
        assert_close(old @ new, old.norm() * new.norm(), rtol=1e-9, atol=0)
        assert new.any() == old.any()


@given(grads, limits, st.sampled_from(CLIPS))
def test_clipping_twice_changes_nothing(tensors, limit, cls):
    once = clipped(cls(limit), tensors)
    assert_close(clipped(cls(limit), once), once, rtol=1e-6, atol=1e-37)


@given(grads, limits, st.sampled_from(CLIPS), st.randoms())
def test_the_order_does_not_matter(tensors, limit, cls, random):
    order = random.sample(range(len(tensors)), len(tensors))
    straight = clipped(cls(limit), tensors)
    shuffled = clipped(cls(limit), [tensors[index] for index in order])
    assert_close(shuffled, [straight[index] for index in order], rtol=1e-6, atol=1e-37)
