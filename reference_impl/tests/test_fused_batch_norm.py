"""The CUDA path without a GPU: its kernels are replaced by stand-ins that keep their contracts.

Calls pass through torch's dispatcher, so they are held to the real schemas. The stand-ins are
checked in turn by running torch's own SyncBatchNorm on them.
"""

import contextlib
from unittest import mock

import pytest
import torch
import torch.distributed as dist
from torch.nn.modules._functions import SyncBatchNorm as TorchsFunction
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode

from paddle_ref import nn
from paddle_ref._batch_norm import synchronized

convert = nn.SyncBatchNorm.convert_sync_batchnorm


def rows(x, *vectors, like=None):
    """``x`` with a column for each channel, after checking what every kernel demands."""
    layout = torch.channels_last if x.dim() == 4 and not x.is_contiguous() else None
    for tensor in (x, x if like is None else like):
        assert tensor.is_contiguous(memory_format=layout or torch.contiguous_format)
        assert (tensor.numel() > 0, tensor.dtype) == (True, x.dtype)
    dtype = torch.promote_types(x.dtype, torch.float32)
    for vector in vectors:
        assert (vector.shape, vector.dtype, vector.is_contiguous()) == (x.shape[1:2], dtype, True)
    return x.movedim(1, -1).flatten(0, -2).to(dtype)


def shaped_like(x, values):
    return torch.empty_like(x).copy_(values.view(x.movedim(1, -1).shape).movedim(-1, 1))


class StandIns(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.issued = []

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        self.issued.append(op)
        return getattr(self, op.overloadpacket.__name__, op)(*args, **kwargs or {})

    def batch_norm_update_stats(self, x, running_mean, running_var, momentum):
        assert running_mean is running_var is None
        return rows(x).mean(0), rows(x).var(0, correction=0)

    def batch_norm_stats(self, x, eps):
        return rows(x).mean(0), (rows(x).var(0, correction=0) + eps).rsqrt()

    def batch_norm_gather_stats_with_counts(self, x, means, invstds, *rest):
        *_, eps, counts = rest
        shares = counts / counts.sum()
        mean = shares @ means
        return mean, (shares @ (invstds**-2 - eps + (means - mean) ** 2) + eps).rsqrt()

    def batch_norm_elemt(self, x, weight, bias, mean, invstd, eps):
        return shaped_like(x, (rows(x, weight, bias, mean, invstd) - mean) * invstd * weight + bias)

    def batch_norm_backward_reduce(self, dy, x, mean, invstd, weight, *wanted):
        assert all(wanted)
        centred = rows(x, mean, invstd, weight, like=dy) - mean
        sum_dy, sum_dy_xmu = rows(dy).sum(0), (rows(dy) * centred).sum(0)
        return sum_dy, sum_dy_xmu, sum_dy_xmu * invstd, sum_dy.clone()

    def batch_norm_backward_elemt(self, dy, x, mean, invstd, weight, sum_dy, sum_dy_xmu, counts):
        assert (counts.dtype, counts.is_contiguous()) == (torch.int32, True)
        centred = rows(x, mean, invstd, weight, sum_dy, sum_dy_xmu, like=dy) - mean
        through_moments = (sum_dy + centred * invstd**2 * sum_dy_xmu) / counts.sum()
        return shaped_like(x, (rows(dy) - through_moments) * invstd * weight)


def torchs(layer):
    def forward(x):
        layer.num_batches_tracked.add_(1)
        state = layer.weight, layer.bias, layer.running_mean, layer.running_var
        return TorchsFunction.apply(x, *state, layer.eps, layer.momentum, dist.group.WORLD, 2)

    return forward


def run(rank, route, cls, xs, dys):
    torch.manual_seed(0)
    layer = cls(3).to(torch.promote_types(xs[0].dtype, torch.float32))
    for parameter in layer.parameters():
        torch.nn.init.normal_(parameter)
    forward = {"alone": lambda plain: plain, "torch": torchs}.get(route, convert)(layer)
    # "mixed" is a rank that is compiled beside one that is not.
    plain = route == "mixed" and rank == 1
    mode, x = StandIns(), xs[rank].detach().requires_grad_()
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.object(synchronized, "_on_cuda", return_value=True))
        if plain:
            stack.enter_context(mock.patch("torch.compiler.is_compiling", return_value=True))
        stack.enter_context(mode)
        y = forward(x)
        grads = torch.autograd.grad(y, [x, layer.weight, layer.bias], dys[rank])
    values = [y.detach(), *grads, *layer.buffers()]
    return values, [(op.overloadpacket.__name__, op.is_view) for op in mode.issued]


def channels_last(x):
    return x.contiguous(memory_format=torch.channels_last)


@pytest.mark.parametrize(
    ("route", "cls", "shape", "sizes", "arrange", "dtype"),
    [
        ("torch", torch.nn.BatchNorm2d, (2, 2), (1, 3), torch.clone, torch.float32),
        ("ours", torch.nn.BatchNorm2d, (2, 2), (1, 3), torch.clone, torch.float32),
        ("mixed", torch.nn.BatchNorm2d, (2, 2), (1, 3), torch.clone, torch.float32),
        ("ours", nn.BatchNorm2D, (2, 2), (0, 4), channels_last, torch.float32),
        ("ours", nn.BatchNorm2D, (2, 2), (2, 2), channels_last, torch.bfloat16),
        ("ours", nn.BatchNorm2D, (2, 2), (4, 0), lambda x: x.mT, torch.float64),
        ("ours", nn.BatchNorm1D, (), (1, 3), torch.clone, torch.float32),
    ],
)
def test_the_fused_path_equals_one_process(gloo_ranks, route, cls, shape, sizes, arrange, dtype):
    x, dy = torch.randn(2, 4, 3, *shape, dtype=dtype) + 2
    x = arrange(x)
    (first, _), (second, _) = gloo_ranks.run(run, route, cls, x.split(sizes), dy.split(sizes))
    expected, _ = run(0, "alone", cls, [x], [dy])
    found = [torch.cat([first[i], second[i]]) if i < 2 else first[i] + second[i] for i in range(4)]
    close = 0.05 if dtype == torch.bfloat16 else 1e-4
    assert_close(found, expected[:4], rtol=close, atol=close)
    if route != "torch":  # Its stand-in keeps no running statistics.
        assert_close([first[4:], second[4:]], [expected[4:]] * 2, rtol=close, atol=close)


@pytest.mark.parametrize("cls", [nn.BatchNorm2D, torch.nn.BatchNorm2d])
def test_a_layer_issues_at_most_twice_torchs_operations_and_reads_no_value(gloo_ranks, cls):
    xs, dys = torch.randn(2, 2, 4, 3, 2, 2)
    (_, ours), _ = gloo_ranks.run(run, "ours", cls, xs, dys)
    (_, theirs), _ = gloo_ranks.run(run, "torch", torch.nn.BatchNorm2d, xs, dys)
    names = [name for name, is_view in ours if not is_view]
    assert len(names) <= min(30, 2 * sum(not is_view for _, is_view in theirs))
    assert len(ours) <= 2 * len(theirs)
    assert sum(name.startswith("batch_norm_") for name in names) == 4
    assert not {"_local_scalar_dense", "nonzero", "index"} & set(names)


@pytest.mark.parametrize("shape", [(2, 5, 3), (2, 4, 5, 3), (2, 2, 4, 5, 3), (0, 4, 5, 3)])
def test_off_the_cpu_channels_last_input_stays_an_image_for_cudnn(shape):
    layer, x = nn.SyncBatchNorm(3, data_format="NHWC"), torch.randn(shape)
    expected = layer(x)
    with (
        mock.patch.object(torch.Tensor, "is_cpu", False),
        mock.patch.object(layer, "_normalize", wraps=layer._normalize) as normalize,
    ):
        y = layer(x)
    (given,) = normalize.call_args.args
    assert given.shape[:2] == (shape[0], 3)
    assert given.is_contiguous(memory_format=torch.channels_last)
    assert y.is_contiguous()
    assert_close(y, expected)
