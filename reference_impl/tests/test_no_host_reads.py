"""Meta and fake tensors have no values, so reading one on the host, or a shape from one, raises."""

import pytest
import torch
import torch.distributed as dist
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.testing._internal.distributed.fake_pg import FakeStore

from paddle_ref import attach_grad_clip, clip_grads_, nn

CLIPS = [nn.ClipGradByValue, nn.ClipGradByNorm, nn.ClipGradByGlobalNorm]


@pytest.fixture(params=["meta", "fake"])
def _valueless(request):
    with torch.device("meta") if request.param == "meta" else FakeTensorMode():
        yield


def parameters():
    dtypes = (torch.float16, torch.bfloat16, torch.float32, torch.float64)
    found = [torch.ones(size, dtype=dtype) for dtype in dtypes for size in ((), (0,), (100, 100))]
    for parameter in found:
        parameter.grad = torch.ones_like(parameter)
    return found


@pytest.mark.parametrize("cls", CLIPS)
@pytest.mark.usefixtures("_valueless")
def test_clipping_reads_nothing_unless_asked(cls):
    sgd = torch.optim.SGD([{"params": parameters()} for _ in range(2)])
    handle = attach_grad_clip(sgd, cls(1.0))
    sgd.step()
    assert (handle.last_clipped_norm is not None) == (cls is nn.ClipGradByGlobalNorm)
    with pytest.raises(RuntimeError):
        clip_grads_(parameters(), cls(1.0), error_if_nonfinite=True)


@pytest.fixture(params=[1, 2])
def _ranks(request):
    dist.init_process_group("fake", store=FakeStore(), rank=0, world_size=request.param)
    yield
    dist.destroy_process_group()


@pytest.mark.parametrize(
    ("make", "shape"),
    [
        *((lambda: nn.BatchNorm1D(3), shape) for shape in [(4, 3, 5), (4, 3), (1, 3), (0, 3)]),
        (lambda: torch.nn.BatchNorm1d(3, momentum=None), (4, 3, 5)),
    ],
)
@pytest.mark.usefixtures("_ranks", "_valueless")
def test_sync_batch_norm_reads_nothing(make, shape):
    layer = nn.SyncBatchNorm.convert_sync_batchnorm(make(), skip_nonfinite=True)
    x = torch.ones(shape, requires_grad=True)
    layer(x).sum().backward()
    assert x.grad.shape == shape
