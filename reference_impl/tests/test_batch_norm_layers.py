import pytest
import torch
from torch.testing import assert_close

from paddle_ref import ParamAttr, nn


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: nn.BatchNorm2D(3)(torch.ones(2, 3)), "use BatchNorm1D"),
        (lambda: nn.SyncBatchNorm(3)(torch.ones(3)), "got 1-D input"),
        (lambda: nn.SyncBatchNorm(1)(torch.ones(1, 1, 1, 1, 1, 2)), "got 6-D input"),
        (lambda: nn.BatchNorm2D(3)(torch.ones(2, 4, 4, 3)), "data_format='NHWC'"),
        (lambda: nn.BatchNorm1D(3).eval()(torch.ones(2, 1)), "write num_features=1"),
        (lambda: nn.BatchNorm1D(1)(torch.ones(2, 1, dtype=torch.long)), "floating-point"),
        (lambda: nn.BatchNorm2D(3, data_format="NCL"), "NCHW, NHWC"),
        (lambda: nn.BatchNorm2D(0), "1 or more"),
        (lambda: nn.BatchNorm2D(2.5), "number of channels"),
        (lambda: nn.BatchNorm2D(3, momentum=9), "momentum=0.9"),
        (lambda: nn.BatchNorm2D(3, epsilon=-1), "epsilon=1e-05"),
        (lambda: nn.SyncBatchNorm(3, eps=1e-3), "calls it epsilon"),
        (lambda: nn.BatchNorm2D(3, weight_attr={}), "ParamAttr"),
        (lambda: nn.SyncBatchNorm(3, 0.9, 1e-5, None, None, "NCHW", True), "by keyword"),
        (lambda: ParamAttr(need_clip=lambda p: True), "need_clip=False"),
        (lambda: ParamAttr(regularizer=0.1), "weight_decay"),
        (lambda: ParamAttr(initializer=0.5), "in place"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mistake()


def test_an_initializer_fills_the_parameter():
    attr = ParamAttr(initializer=lambda t: torch.nn.init.constant_(t, 0.5))
    assert nn.BatchNorm1D(2, bias_attr=attr).bias.tolist() == [0.5, 0.5]


@pytest.mark.parametrize("frozen", [False, ParamAttr(trainable=False), ParamAttr(learning_rate=0)])
def test_a_frozen_weight_stays_under_a_torch_optimizer_too(frozen, device):
    layer = nn.SyncBatchNorm(1, weight_attr=frozen)
    layer(torch.tensor([[0.0], [4.0]]))[1].backward()
    torch.optim.SGD(layer.parameters(), 1.0, weight_decay=0.1).step()
    assert (layer.weight.item(), layer.bias.item()) == (1.0, -1.0)


@pytest.mark.parametrize("layout", ["NCL", "NLC"])
def test_gradients_match_finite_differences(layout, device):
    layer = nn.BatchNorm1D(3, data_format=layout).double()
    x = torch.randn(2, 3, 3, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(layer, x)


def test_an_empty_batch_changes_nothing(device):
    layer = nn.SyncBatchNorm(2)
    y = layer(torch.ones(0, 2, 3))
    y.sum().backward()
    assert y.shape == (0, 2, 3)
    assert (layer._mean.tolist(), layer._variance.tolist()) == ([0, 0], [1, 1])
    assert layer.weight.grad.tolist() == [0, 0]


def test_a_training_batch_does_not_disturb_an_earlier_evaluation_graph(device):
    layer, x = nn.BatchNorm1D(1, epsilon=0.0), torch.tensor([[0.0], [4.0]], requires_grad=True)
    y = layer.eval()(x)
    layer.train()(x)
    y.sum().backward()
    assert_close(x.grad, torch.ones(2, 1))


@pytest.mark.parametrize(
    ("shape", "layout"), [((200_000, 4), "NC"), ((50, 4, 4000), "NCL"), ((50, 4000, 4), "NLC")]
)
def test_a_large_mean_does_not_spoil_the_variance(shape, layout, device):
    layer = nn.SyncBatchNorm(4, momentum=0.0, data_format=layout)
    x = torch.randn(shape) * 0.1 + 1000.3
    layer(x)
    rows = (x.movedim(1, -1) if layout == "NCL" else x).reshape(-1, 4).double()
    assert_close(layer._variance.double(), rows.var(0, correction=0), rtol=1e-3, atol=0)


def test_it_compiles_without_a_graph_break():
    layer, x = nn.SyncBatchNorm(3), torch.randn(4, 3, 2)
    y = torch.compile(layer, fullgraph=True, backend="aot_eager")(x)
    plain = nn.BatchNorm1D(3)
    assert_close((y, layer.state_dict()), (plain(x), plain.state_dict()))
