import poutyne
import pytest
import torch
from torch.testing import assert_close

import paddle_ref


def fit(make_callbacks, batches_per_step=1, clip=None):
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.Tanh(), torch.nn.Linear(8, 1))
    x, y = torch.randn(32, 4), 10 * torch.randn(32, 1)
    sgd = torch.optim.SGD(network.parameters(), lr=0.01)
    if clip:
        paddle_ref.attach_grad_clip(sgd, clip)
    poutyne.Model(network, sgd, "mse").fit(
        *(x, y),
        batch_size=8 // batches_per_step,
        batches_per_step=batches_per_step,
        epochs=3,
        callbacks=make_callbacks(network.parameters()),
        verbose=False,
        dataloader_kwargs={"shuffle": False},
    )
    return torch.nn.utils.parameters_to_vector(network.parameters())


@pytest.mark.parametrize("batches_per_step", [1, 2])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ClipNorm", {"max_norm": 0.5}),
        ("ClipNorm", {"max_norm": 0.5, "norm_type": "inf"}),
        ("ClipValue", {"clip_value": 0.1}),
    ],
)
def test_training_equals_poutynes_own(name, options, batches_per_step):
    ours, theirs = (
        fit(lambda p, module=module: [getattr(module, name)(p, **options)], batches_per_step)
        for module in (paddle_ref.callbacks, poutyne)
    )
    assert_close(ours, theirs, rtol=0, atol=0)
    assert not torch.allclose(ours, fit(lambda p: [], batches_per_step), atol=1e-2)


def test_an_attached_clip_is_not_affected_by_accumulation():
    clip = paddle_ref.nn.ClipGradByGlobalNorm(0.5)
    assert_close(fit(lambda p: [], 2, clip), fit(lambda p: [poutyne.ClipNorm(p, 0.5)]))


@pytest.mark.parametrize("name", paddle_ref.callbacks.__all__)
def test_a_negative_limit_or_a_spent_iterator_is_refused(name):
    callback = getattr(paddle_ref.callbacks, name)
    with pytest.raises(ValueError, match="write"):
        callback([torch.ones(1)], -1.0)
    with pytest.raises(ValueError, match="iterator"):
        callback(iter([]), 1.0)
