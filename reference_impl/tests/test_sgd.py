import copy
import io

import pytest
import torch

from paddle_ref import nn
from paddle_ref.fluid.dygraph_grad_clip import GradClipByGlobalNorm
from paddle_ref.fluid.optimizer import SGDOptimizer
from paddle_ref.optimizer import SGD


def weights_and_loss():
    a, b = torch.zeros(1, requires_grad=True), torch.zeros(1, requires_grad=True)
    return a, b, (3 * a + 4 * b).sum()


def test_a_closure_is_clipped_and_its_loss_returned(device):
    w = torch.ones(1, requires_grad=True)

    def closure():
        (loss := (5 * w).sum()).backward()
        return loss

    assert SGD(0.5, [w], grad_clip=nn.ClipGradByValue(1)).step(closure).item() == 5
    assert w.item() == 0.5


def test_a_torch_scheduler_sets_the_rate():
    a, _, loss = weights_and_loss()
    sgd = SGD(1.0, [a], grad_clip=nn.ClipGradByValue(1))
    torch.optim.lr_scheduler.ConstantLR(sgd, 0.25)
    loss.backward()
    sgd.step()
    assert a.item() == -0.25


def test_the_clip_survives_a_checkpoint_and_a_copy():
    a, _, _ = weights_and_loss()
    sgd = SGD(1.0, [a], grad_clip=nn.ClipGradByValue(1))
    torch.save(sgd.state_dict(), stored := io.BytesIO())
    sgd.load_state_dict(torch.load(io.BytesIO(stored.getvalue()), weights_only=True))
    twin = copy.deepcopy(sgd)
    (weight,) = twin.param_groups[0]["params"]
    weight.grad = torch.tensor([9.0])
    twin.step()
    assert weight.item() == -1


def test_a_sparse_gradient_is_clipped_and_decayed():
    table = torch.nn.Embedding(2, 1, sparse=True, _weight=torch.full((2, 1), 10.0))
    table(torch.tensor([0, 0])).sum().backward()
    SGD(1.0, table.parameters(), 0.1, nn.ClipGradByValue(1.5)).step()
    assert table.weight.flatten().tolist() == [7.5, 9.0]


def test_the_legacy_clip_lasts_for_one_call():
    a, b, loss = weights_and_loss()
    sgd = SGDOptimizer(1.0, iter([a, b]))
    loss.backward()
    sgd.minimize(loss, grad_clip=GradClipByGlobalNorm(1.0))
    sgd.minimize(loss)
    assert [a.item(), b.item()] == pytest.approx([-3.6, -4.8])
    sgd.clear_gradients()
    assert a.grad is None


def test_no_grad_set_is_left_out_of_the_norm():
    a, b, loss = weights_and_loss()
    loss.backward()
    SGDOptimizer(1.0).minimize(loss, None, [a, b], {b}, GradClipByGlobalNorm(1.0))
    assert [a.item(), b.item()] == [-1.0, 0.0]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda a, loss: SGD([a], 0.1), "learning rate first"),
        (lambda a, loss: SGD(0.1), "parameters=model.parameters"),
        (lambda a, loss: SGD(-1, [a]), "learning_rate must be"),
        (lambda a, loss: SGD(0.1, [a], grad_clip=1.0), "must be a clip object"),
        (lambda a, loss: SGD(0.1, [a], grad_clip=nn.ClipGradByNorm), "must be a clip object"),
        (lambda a, loss: SGDOptimizer(0.1, [a]).minimize(loss), "loss.backward"),
        (lambda a, loss: SGDOptimizer(0.1).minimize(loss), "parameter_list="),
        (lambda a, loss: SGDOptimizer(0.1, [a], None, nn.ClipGradByNorm(1)), "grad_clip=clip"),
        (lambda a, loss: SGDOptimizer(0.1, [a]).minimize(loss, nn.ClipGradByNorm(1)), "grad_clip="),
    ],
)
def test_a_mistake_is_named(mistake, message):
    a, _, loss = weights_and_loss()
    with pytest.raises((TypeError, ValueError, RuntimeError), match=message):
        mistake(a, loss)
