"""What only a GPU can show, and one GPU is enough for."""

import copy

import pytest
import torch
import torch.distributed as dist
from torch.testing import assert_close

from paddle_ref import nn

convert = nn.SyncBatchNorm.convert_sync_batchnorm
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs 1 CUDA device(s)")
DEVICE = "cuda"


class WithActivation(torch.nn.BatchNorm2d):
    def forward(self, x):
        return torch.nn.BatchNorm2d.forward(self, x).tanh()


LAYERS = {
    "ours": lambda: nn.BatchNorm2D(4),
    "ours, NHWC": lambda: nn.BatchNorm2D(4, data_format="NHWC"),
    "torch's": lambda: torch.nn.BatchNorm2d(4),
    "a subclass": lambda: WithActivation(4),
}


def step(layer, x, dy, penalty=False):
    x = x.detach().requires_grad_()
    y = layer(x)
    grads = torch.autograd.grad(y, [x, layer.weight], dy, create_graph=penalty)
    if penalty:
        grads = torch.autograd.grad(grads[0].square().sum(), [x, layer.weight])
    return [y.detach(), *grads]


def compare_with_the_cpu(rank, name, split, layout, dtype, penalty):
    torch.manual_seed(0)
    x, dy = (torch.randn(2, 5, 4, 4, 4) + 2).to(dtype)
    alone, layer = LAYERS[name]().double(), convert(LAYERS[name]()).to(DEVICE)
    y, dx, d_weight = step(alone, x.double(), dy.double(), penalty)
    rows = slice(split, None) if rank else slice(split)
    found = step(layer, x[rows].to(DEVICE, memory_format=layout), dy[rows].to(DEVICE), penalty)
    dist.all_reduce(found[2])
    close = 1e-3 if dtype == torch.float32 else 0.1
    options = {"rtol": close, "atol": close, "check_device": False, "check_dtype": False}
    assert_close(found, [y[rows], dx[rows], d_weight], **options)
    assert_close(layer.state_dict(), alone.state_dict(), **options)


@pytest.mark.parametrize("name", LAYERS)
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize(
    ("split", "dtype", "penalty"),
    [
        (2, torch.float32, False),
        (0, torch.float32, False),
        (2, torch.float32, True),
        (2, torch.float16, False),
        (0, torch.bfloat16, False),
    ],
)
def test_two_ranks_share_one_card_over_gloo(gloo_ranks, name, split, layout, dtype, penalty):
    gloo_ranks.run(compare_with_the_cpu, name, split, layout, dtype, penalty)


@pytest.fixture(params=["local", "across ranks"])
def _route(request, tmp_path, monkeypatch):
    """One card has no second NCCL rank, so a group of one is sent down the path across ranks."""
    if request.param == "local":
        yield
        return
    dist.init_process_group("nccl", f"file://{tmp_path}/store", world_size=1, rank=0)
    monkeypatch.setattr("paddle_ref._batch_norm.peers.Peers.exist", lambda self: True)
    yield
    dist.destroy_process_group()


@pytest.mark.parametrize("name", LAYERS)
@pytest.mark.usefixtures("_route")
def test_a_captured_graph_replays_forward_and_backward(name):
    layer = convert(LAYERS[name](), skip_nonfinite=True).to(DEVICE)
    x, dy = torch.randn(2, 5, 4, 4, 4, device=DEVICE)
    side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step(layer, x, dy)
    torch.cuda.synchronize()
    with torch.cuda.graph(graph, stream=side):
        found = step(layer, x, dy)
    try:
        eager = copy.deepcopy(layer)
        x.normal_(mean=3)
        graph.replay()
        assert_close((found, layer.state_dict()), (step(eager, x, dy), eager.state_dict()))
    finally:
        graph.reset()  # NCCL waits for its graphs before it shuts down.
