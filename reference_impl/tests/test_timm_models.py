"""timm's models, whose batch-norm layers have a forward of their own, on two ranks against one."""

import copy
import os
import pickle
import sys
from pathlib import Path
from types import ModuleType

import pytest
import torch
import torch.distributed as dist
from torch.testing import assert_close

from paddle_ref import nn

# Off sys.path, because Poutyne would import this torchvision, whose operators do not load.
LIBRARIES = Path(sys.prefix) / "timm"
pytestmark = pytest.mark.skipif(
    not LIBRARIES.exists() and not os.environ.get("FLUIDBRIDGE_REQUIRE_LIBRARIES"),
    reason=f"needs timm in {LIBRARIES}",
)


def create_model(name):
    sys.modules.setdefault("torchvision._meta_registrations", ModuleType("stub"))
    sys.path.append(os.fspath(LIBRARIES))
    try:
        import timm
    finally:
        sys.path.pop()
    # In float64: with so few values per channel, a deep model magnifies float32's rounding.
    return timm.create_model(name, pretrained=False, num_classes=3, drop_rate=0.0).double()


def compare_with_one_process(rank, name):
    torch.manual_seed(0)
    alone = create_model(name)
    x, dy = torch.randn(4, 3, 32, 32).double(), torch.randn(4, 3).double()
    model = nn.SyncBatchNorm.convert_sync_batchnorm(copy.deepcopy(alone))
    model = pickle.loads(pickle.dumps(model))
    rows = slice(1, None) if rank else slice(1)

    y, expected = model(x[rows]), alone(x)
    found, wanted = (
        torch.cat([grad.flatten() for grad in torch.autograd.grad(out, list(own.parameters()), up)])
        for out, own, up in ((y, model, dy[rows]), (expected, alone, dy))
    )
    dist.all_reduce(found)
    assert_close((y, found), (expected[rows], wanted), rtol=1e-6, atol=1e-6)
    assert_close(model.state_dict(), alone.state_dict())
    if rank:  # The rest needs no other rank, and both now hold the same model.
        return

    expected = alone.eval()(x[:1])
    assert_close(torch.fx.symbolic_trace(model.eval())(x[:1]), expected)
    model = nn.SyncBatchNorm.revert_sync_batchnorm(model)
    assert list(map(type, model.modules())) == list(map(type, alone.modules()))
    assert_close(model(x[:1]), expected)


@pytest.mark.parametrize(
    "name",
    ["efficientnet_b0", "mobilenetv3_small_050", "regnety_002", "densenet121", "ghostnet_050"],
)
def test_a_converted_model_equals_one_process_and_reverts(gloo_ranks, name):
    gloo_ranks.run(compare_with_one_process, name)
