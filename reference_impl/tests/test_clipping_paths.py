"""The two ways of clipping: compiled loops on a CPU, and foreach operations everywhere else."""

import math
from unittest import mock

import pytest
import torch
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode

from paddle_ref import _fast, attach_grad_clip, clip_grads_, nn
from paddle_ref._clipping import compiled

CLIPS = [nn.ClipGradByValue, nn.ClipGradByNorm, nn.ClipGradByGlobalNorm]
HALVES = [torch.float16, torch.bfloat16]
DTYPES = [*HALVES, torch.float32, torch.float64]
needs_numba = pytest.mark.skipif(compiled._kernels() is None, reason="needs Numba")
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs 1 CUDA device(s)")


@pytest.fixture(params=[pytest.param("compiled", marks=needs_numba), "without Numba"])
def _on_a_cpu(request, monkeypatch):
    if request.param == "without Numba":
        monkeypatch.setattr(compiled, "_kernels", lambda: None)


def holding(*grads):
    parameters = [torch.empty_like(grad) for grad in grads]
    for parameter, grad in zip(parameters, grads, strict=True):
        parameter.grad = grad
    return parameters


def every_value(dtype):
    return torch.arange(-(2**15), 2**15).short().view(dtype)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.usefixtures("_on_a_cpu")
def test_every_half_precision_value_is_clamped_as_torch_clamps_it(dtype):
    grad = every_value(dtype)
    clip_grads_(holding(grad), nn.ClipGradByValue(0.3, -0.007))
    assert_close(grad, every_value(dtype).clamp(-0.007, 0.3), rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("cls", CLIPS[1:])
@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.usefixtures("_on_a_cpu")
def test_half_precision_is_scaled_in_float32_and_rounded_once(cls, dtype):
    before = every_value(dtype)
    before = before[before.abs() < 6e4]
    grad = before.clone()
    clip_grads_(holding(grad), cls(1234.5))
    factor = (1234.5 / before.double().norm()).float()
    wrong = grad != (before.float() * factor).to(dtype)
    assert wrong.sum() < 10  # The norm's last digit decides a tie now and then.


@pytest.mark.parametrize("cls", CLIPS)
@pytest.mark.usefixtures("_on_a_cpu")
def test_autograd_learns_that_a_saved_gradient_was_changed(cls):
    grad, w = torch.tensor([3.0, 4.0]), torch.ones(2, requires_grad=True)
    loss = (w * grad).sum()
    clip_grads_(holding(grad), cls(1.0))
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize("cls", CLIPS)
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("has_gaps", [False, True])
@pytest.mark.usefixtures("_on_a_cpu")
def test_views_of_one_buffer_are_clipped_and_the_rest_of_it_is_not(cls, dtype, has_gaps):
    def views(buffer):
        return [
            buffer[1:3],
            buffer[5],
            buffer[7:7],
            buffer[9:129].view(2, 3, 4, 5).permute(0, 3, 1, 2),
            buffer[201 : 40_000 : 1 + has_gaps],
        ]

    buffer = (torch.randn(40_003) * 3).to(dtype)
    expected = buffer.to(torch.float64, copy=True)
    parts = views(expected)
    whole = torch.cat([part.flatten() for part in parts]).norm()
    for part in parts:
        norm = whole if cls is nn.ClipGradByGlobalNorm else part.norm()
        part.clamp_(-2, 2) if cls is nn.ClipGradByValue else part.mul_(2 / norm.clamp(min=2))
    clip_grads_(holding(*views(buffer)), cls(2.0))
    tolerance = max(torch.finfo(dtype).eps, 1e-6 if dtype == torch.float32 else 1e-13)
    assert_close(buffer.double(), expected, rtol=tolerance, atol=1e-7 * (dtype == torch.float16))


@needs_numba
@pytest.mark.parametrize("cls", CLIPS)
def test_the_number_of_threads_changes_no_digit(cls, monkeypatch):
    before = [torch.randn(size) for size in (3_000_001, 7, 0, 1_200_000, 5)]
    results = []
    for threads in (1, 3):
        monkeypatch.setattr(torch, "get_num_threads", lambda threads=threads: threads)
        results.append([grad.clone() for grad in before])
        clip_grads_(holding(*results[-1]), cls(0.5))
    assert_close(*results, rtol=0, atol=0)
    monkeypatch.setattr(compiled, "_kernels", lambda: None)
    clip_grads_(holding(*before), cls(0.5))
    assert_close(results[0], before, rtol=1e-6, atol=0)


@pytest.mark.usefixtures("_on_a_cpu")
def test_a_lazily_negated_gradient():
    grad = torch.tensor([3j, -4j]).conj().imag[:1]
    assert grad.is_neg()
    clip_grads_(holding(grad), nn.ClipGradByValue(2, -1))
    assert grad.tolist() == [-1]


@pytest.mark.usefixtures("_on_a_cpu")
def test_tensors_of_very_different_sizes_are_each_clipped_by_norm():
    grads = [torch.tensor([3.0, 4.0]) * size for size in (6e37, 1, 1e-30, 0, math.nan)]
    clip_grads_(holding(*grads), nn.ClipGradByNorm(1e-10))
    expected = [[6e-11, 8e-11], [6e-11, 8e-11], [3e-30, 4e-30], [0, 0], [math.nan] * 2]
    assert_close(torch.stack(grads), torch.tensor(expected), rtol=1e-6, atol=0, equal_nan=True)


@pytest.mark.parametrize("cls", [*CLIPS, lambda limit: nn.ClipGradByValue(5, limit)])
def test_clipping_compiles_into_one_graph(cls):
    eager, traced = (holding(torch.tensor([3.0, 4.0]), torch.tensor([12.0]).double()) for _ in "ab")
    clip, traced = cls(1.0), [*traced, traced[0]]
    clip_grads_(eager, clip)
    torch.compile(lambda: clip_grads_(traced, clip), backend="aot_eager", fullgraph=True)()
    assert_close([p.grad for p in traced[:2]], [p.grad for p in eager])


@pytest.mark.filterwarnings("ignore:There is a performance drop")
def test_each_sample_is_clipped_by_value_under_vmap():
    clip = torch.vmap(lambda grad: nn.ClipGradByValue(1.0)([(None, grad)])[0][1])
    assert clip(torch.tensor([[3.0, -4.0], [0.5, 0.25]])).tolist() == [[1, -1], [0.5, 0.25]]


@needs_numba
@pytest.mark.parametrize("error", [ImportError("another NumPy"), RuntimeError("cannot cache")])
def test_a_numba_that_cannot_work_costs_only_speed(error, monkeypatch):
    monkeypatch.setattr(compiled, "compiled_loops", _fast.compiled_loops.__wrapped__)
    monkeypatch.setattr(_fast, "importlib", mock.Mock(import_module=mock.Mock(side_effect=error)))
    with pytest.warns(UserWarning, match=f"without Numba.*{error}"):
        norm = clip_grads_(holding(torch.tensor([3.0, 4.0])), nn.ClipGradByGlobalNorm(1.0))
    assert norm.item() == 5


class Counting(TorchDispatchMode):
    count = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        self.count += 1
        return function(*args, **kwargs or {})


def operations(work, tensors, dtype, device="meta"):
    parameters = holding(*torch.ones(tensors, 10, 10, dtype=dtype, device=device))
    with Counting() as counting:
        work(parameters)
    return counting.count


def torchs_by_norm(parameters):
    grads = [parameter.grad for parameter in parameters]
    factors = 1.0 / (torch.stack(torch._foreach_norm(grads)) + 1e-6)
    torch._foreach_mul_(grads, factors.clamp(max=1).unbind())


@pytest.mark.parametrize(
    ("cls", "peer"),
    [
        (CLIPS[0], lambda ps: torch.nn.utils.clip_grad_value_(ps, 1.0, foreach=True)),
        (CLIPS[1], torchs_by_norm),
        (CLIPS[2], lambda ps: torch.nn.utils.clip_grad_norm_(ps, 1.0, foreach=True)),
    ],
)
@pytest.mark.parametrize("dtype", DTYPES)
def test_off_the_host_the_operations_are_few_however_many_the_tensors(cls, peer, dtype):
    few, many = (operations(lambda ps: clip_grads_(ps, cls(1.0)), n, dtype) for n in (2, 161))
    assert few == many <= 2 * operations(peer, 161, dtype, "cpu")


def test_a_group_with_no_gradients_leaves_the_norm_on_its_device():
    idle, busy = torch.empty(2, device="meta"), holding(torch.empty(2, device="meta"))
    optimizer = torch.optim.SGD([{"params": [idle]}, {"params": busy}])
    handle = attach_grad_clip(optimizer, nn.ClipGradByGlobalNorm(1.0))
    optimizer.step()
    assert handle.last_norm.is_meta
    assert handle.last_clipped_norm.is_meta


@needs_cuda
@pytest.mark.parametrize("cls", CLIPS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_clipping_is_captured_in_a_cuda_graph(cls, dtype):
    grads = [torch.ones(size, dtype=dtype, device="cuda") for size in (5, 70_000)]
    parameters, graph = holding(*grads), torch.cuda.CUDAGraph()
    clip_grads_(parameters, cls(1.0))  # Loads the kernels, which a capture cannot do.
    with torch.cuda.graph(graph):
        clip_grads_(parameters, cls(1.0))
    expected = [grad.normal_().mul_(3).clone() for grad in grads]
    graph.replay()
    clip_grads_(holding(*expected), cls(1.0))
    assert_close(grads, expected)
