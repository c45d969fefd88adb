"""Accelerate, Lightning and the Trainer, and the recipes of docs/libraries.en.md.

The libraries keep global state, so they are imported only in one process of their own.
"""

import math
import os
import runpy
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch
import torch.distributed as dist

from paddle_ref import attach_grad_clip, nn

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
GLOBAL = nn.ClipGradByGlobalNorm(1.0)


def needs(*libraries):
    missing = [library for library in libraries if find_spec(library) is None]
    skip = bool(missing) and not os.environ.get("FLUIDBRIDGE_REQUIRE_LIBRARIES")
    return pytest.mark.skipif(skip, reason=f"needs {' and '.join(missing)}")


def isolate(folder):
    os.chdir(folder)
    os.environ.update(CUDA_VISIBLE_DEVICES="", HF_HUB_OFFLINE="1", HF_HOME=str(folder))
    torch.set_num_threads(1)


@pytest.fixture(scope="module")
def apart(tmp_path_factory, forks):
    folder = tmp_path_factory.mktemp("libraries")
    with ProcessPoolExecutor(1, forks, isolate, (folder,)) as pool:
        yield lambda function, *args: pool.submit(function, *args).result(300)


def fresh_accelerate():
    from accelerate.state import AcceleratorState, GradientState

    AcceleratorState._reset_state(reset_partial_state=True)
    GradientState._reset_state()


# Two micro-batches whose mean is (3, 4).
MICRO_BATCHES = [[6.0, 0.0], [0.0, 8.0]]


def zero_linear():
    layer = torch.nn.Linear(2, 1, bias=False)
    torch.nn.init.zeros_(layer.weight)
    return layer


def train_accelerated(when, scaled, fused):
    from accelerate import Accelerator

    fresh_accelerate()
    accelerator = Accelerator(cpu=True, gradient_accumulation_steps=2)
    if scaled:  # Accelerate makes one itself only on a GPU.
        accelerator.scaler = torch.amp.GradScaler("cpu", init_scale=1024)
    model = zero_linear()
    sgd = torch.optim.SGD(model.parameters(), lr=1.0, fused=fused)
    scheduler = torch.optim.lr_scheduler.StepLR(sgd, 100)
    if when == "before":
        handle = attach_grad_clip(sgd, GLOBAL, error_if_nonfinite=True)
    model, prepared, scheduler = accelerator.prepare(model, sgd, scheduler)
    if when != "before":
        target = prepared if when == "after" else sgd
        handle = attach_grad_clip(target, GLOBAL, error_if_nonfinite=True)
    for again in sgd, prepared:
        with pytest.raises(ValueError, match="already has a clip"):
            attach_grad_clip(again, GLOBAL)

    def step(factor=1.0):
        torch.nn.init.zeros_(model.weight)
        for x in torch.tensor(MICRO_BATCHES):
            with accelerator.accumulate(model):
                accelerator.backward(model(x).sum() * factor)
                prepared.step()
                scheduler.step()
                prepared.zero_grad()
        return (-model.weight[0]).tolist()

    if scaled:
        assert step(math.inf) == [0, 0]
        assert fused or prepared.step_was_skipped
    found = [*step(), *step(), handle.last_norm.item()]
    handle.remove()
    found += step()
    handle = attach_grad_clip(prepared, nn.ClipGradByGlobalNorm(2.0))
    return [*found, *step(), *step(), handle.last_norm.item()]


@needs("accelerate")
@pytest.mark.parametrize(("scaled", "fused"), [(False, False), (True, False), (True, True)])
@pytest.mark.parametrize("when", ["before", "after", "after, to the inner one"])
def test_accelerate_clips_each_real_step_once(apart, when, scaled, fused):
    clipped, removed, attached_again = [0.6, 0.8] * 2 + [5], [3, 4], [1.2, 1.6] * 2 + [5]
    found = apart(train_accelerated, when, scaled, fused)
    assert found == pytest.approx(clipped + removed + attached_again)


def resume_accelerated():
    from accelerate import Accelerator
    from accelerate.optimizer import AcceleratedOptimizer

    class Altered(AcceleratedOptimizer):
        def step(self, closure=None): ...

    fresh_accelerate()
    accelerator, model = Accelerator(cpu=True), zero_linear()
    sgd = torch.optim.SGD([{"params": [model.weight], "grad_clip": GLOBAL}], lr=1.0)
    with pytest.raises(TypeError, match="Altered wraps"):
        attach_grad_clip(Altered(sgd), GLOBAL)
    attach_grad_clip(sgd, nn.ClipGradByValue(100))
    model, prepared = accelerator.prepare(model, sgd)
    accelerator.load_state(accelerator.save_state("accelerate_state"))
    accelerator.backward(model(torch.tensor([3.0, 4.0])).sum())
    prepared.step()
    return model.weight[0].tolist()


@needs("accelerate")
def test_accelerate_saves_and_loads_a_groups_clip(apart):
    assert apart(resume_accelerated) == pytest.approx([-0.6, -0.8])


def train_with_fabric(scaled, fused):
    from lightning.fabric import Fabric
    from lightning.fabric.plugins import MixedPrecision

    scaler = torch.amp.GradScaler("cpu", init_scale=1024)
    plugins = [MixedPrecision("16-mixed", "cpu", scaler)] if scaled else None
    fabric, model = Fabric(accelerator="cpu", plugins=plugins), zero_linear()
    sgd = torch.optim.SGD(model.parameters(), lr=1.0, fused=fused)
    model, wrapper = fabric.setup(model, sgd)
    handle = attach_grad_clip(wrapper, GLOBAL)
    with pytest.raises(ValueError, match="already has a clip"):
        attach_grad_clip(sgd, GLOBAL)
    for _ in range(2):
        for x in torch.tensor(MICRO_BATCHES):
            fabric.backward(model(x).sum() / 2)
        wrapper.step()
        wrapper.zero_grad()
        handle.remove()
    return [*model.weight[0].tolist(), handle.last_norm.item()]


def train_with_lightning(scaled, fused, manual):
    import lightning
    from lightning.pytorch.plugins import MixedPrecision

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.linear, self.automatic_optimization = zero_linear(), not manual

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=1.0, fused=fused)

        def on_train_start(self):
            self.handle = attach_grad_clip(self.optimizers(), GLOBAL)
            with pytest.raises(ValueError, match="already has a clip"):
                attach_grad_clip(self.trainer.optimizers[0], GLOBAL)

        def on_train_epoch_end(self):
            self.handle.remove()

        def training_step(self, x, index):
            if not manual:
                return self.linear(x).sum()
            self.manual_backward(self.linear(x).sum() / 2)
            if index == 1:
                self.optimizers().step()
                self.optimizers().zero_grad()

    scaler = torch.amp.GradScaler("cpu", init_scale=1024)
    lightning.Trainer(
        accelerator="cpu",
        max_epochs=2,
        accumulate_grad_batches=1 if manual else 2,
        plugins=[MixedPrecision("16-mixed", "cpu", scaler)] if scaled else None,
        barebones=True,
    ).fit(model := Module(), torch.utils.data.DataLoader(torch.tensor(MICRO_BATCHES)))
    return [*model.linear.weight[0].tolist(), model.handle.last_norm.item()]


@needs("lightning")
@pytest.mark.parametrize(("scaled", "fused"), [(False, False), (True, False), (True, True)])
@pytest.mark.parametrize("loop", ["fabric", "automatic", "manual"])
def test_lightning_clips_each_real_step_until_removed(apart, loop, scaled, fused):
    if loop == "fabric":
        found = apart(train_with_fabric, scaled, fused)
    else:
        found = apart(train_with_lightning, scaled, fused, loop == "manual")
    assert found == pytest.approx([-3.6, -4.8, 5])


def by_numpy(batches, outputs=1, own_limit=math.inf, per_group=False):
    """A recipe's weights, bias and last norm: least squares, a rate of 0.5 and a limit of 0.1."""
    torch.manual_seed(0)
    layer = torch.nn.Linear(4, outputs)
    x, y = torch.randn(16, 4).double().numpy(), torch.randn(16, outputs).double().numpy()
    weight, bias = (p.detach().double().numpy() for p in layer.parameters())
    for rows in batches:
        error = x[rows] @ weight.T + bias - y[rows]
        grads = [2 * error.T @ x[rows] / error.size, 2 * error.sum(0) / error.size]
        norm = math.hypot(*map(np.linalg.norm, grads))
        grads, norm = [g * min(1, own_limit / norm) for g in grads], min(norm, own_limit)
        for values, grad in zip((weight, bias), grads, strict=True):
            values -= 0.5 * grad * min(1, 0.1 / (np.linalg.norm(grad) if per_group else norm))
    return pytest.approx([*weight.flat, *bias, norm], abs=2e-6)


def run_recipe(library, old="", new=""):
    if library != "lightning":
        fresh_accelerate()
    text = (EXAMPLES / f"train_with_{library}.py").read_text()
    assert old in text
    Path("recipe.py").write_text(text.replace(old, new))
    names = runpy.run_path("recipe.py")
    handle = names.get("handle") or names.get("clipping", names["model"]).handle
    values = torch.nn.utils.parameters_to_vector(names["model"].parameters())
    return [*values.tolist(), handle.last_norm.item()]


HALVES, TWICE = [slice(8), slice(8, 16)], [slice(16)] * 2
ACCELERATE, LIGHTNING, TRAINER = (
    needs("accelerate"),
    needs("lightning"),
    needs("accelerate", "transformers"),
)
OWN_CLIP_OF_ACCELERATE = """\
        if accelerator.sync_gradients:
            accelerator.clip_grad_norm_(model.parameters(), 0.2)
        optimizer.step()"""


@pytest.mark.parametrize(
    ("library", "batches", "off", "on"),
    [
        pytest.param(
            "accelerate",
            HALVES,
            "        optimizer.step()",
            OWN_CLIP_OF_ACCELERATE,
            marks=ACCELERATE,
        ),
        pytest.param(
            "lightning",
            HALVES,
            "max_epochs=1",
            "max_epochs=1, gradient_clip_val=0.2",
            marks=LIGHTNING,
        ),
        pytest.param("transformers", TWICE, "max_grad_norm=0", "max_grad_norm=0.2", marks=TRAINER),
    ],
    ids=["accelerate", "lightning", "transformers"],
)
def test_a_recipe_as_it_is_and_with_the_librarys_own_clip_on(apart, library, batches, off, on):
    assert apart(run_recipe, library) == by_numpy(batches)
    assert apart(run_recipe, library, off, on) == by_numpy(batches, own_limit=0.2)


@TRAINER
def test_the_trainers_two_groups_each_have_a_norm_by_default(apart):
    found = apart(run_recipe, "transformers", ", across_groups=True", "")
    assert found == by_numpy(TWICE, per_group=True)


def run_sharded_recipe(rank, name):
    if dist.get_backend() != "gloo":
        return None
    with mock.patch.multiple(dist, init_process_group=mock.Mock(), destroy_process_group=int):
        names = runpy.run_path(str(EXAMPLES / f"train_with_{name}.py"))
    model = names["model"]
    if name == "fsdp":
        values, norm = [p.full_tensor() for p in model.parameters()], names["handle"].last_norm
    else:
        with model.summon_full_params(model):
            values, norm = [p.clone() for p in model.parameters()], names["norm"]
    return [*torch.cat([value.flatten() for value in values]).tolist(), norm.item()]


@pytest.mark.parametrize("name", ["fsdp", "fsdp1"])
def test_a_sharded_recipe(two_ranks, name):
    found = two_ranks.run(run_sharded_recipe, name)
    if found == [None, None]:
        pytest.skip("the recipe is written for CPUs")
    assert found == [by_numpy(TWICE, outputs=2)] * 2
