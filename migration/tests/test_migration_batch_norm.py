"""Batch norm and its flag: what the examples on the real releases do not cover."""

import pytest

from paddle_migrate import migrate


def run(code, release=None, target="3.3"):
    return migrate(f"from paddle import fluid\n{code}", release, target)


def keys(result):
    return [finding.key for finding in result.findings]


@pytest.mark.parametrize(
    ("feeder", "new"),
    [("Linear(2, 2)", "1D"), ("Conv2D(2, 2, 1)", "2D"), ("Conv3D(2, 2, 1)", "3D")],
)
def test_the_rank_of_a_batch_norm_is_that_of_its_feeder(feeder, new):
    code = f"D = fluid.dygraph\nD.Sequential(D.{feeder}, D.BatchNorm(2{{}}))\n"
    assert f"paddle.nn.BatchNorm{new}(2)" in run(code.format("")).text
    assert "paddle.nn.BatchNorm(2, act='relu')" in run(code.format(", 'relu'")).text


@pytest.mark.parametrize(
    ("value", "target", "key"),
    [("False", "3.3", "off"), ("True", "2.0", "kept"), ("gpus > 1", "2.6", "gone")],
)
def test_the_sync_flag_of_a_program_without_layers(value, target, key):
    result = run(f"s = fluid.BuildStrategy()\ns.sync_batch_norm = {value}\n", target=target)
    assert f"sync-batch-norm.{key}" in keys(result)
    assert ("sync_batch_norm" in result.text) == (key != "off")


def test_a_reshape_shows_the_rank():
    text = run(
        "bn = fluid.dygraph.BatchNorm(2, 'relu')\nbn(fluid.layers.reshape(x, [n, 2, h, w]))"
    ).text
    assert "bn = paddle.nn.BatchNorm2D(2)\npaddle.nn.functional.relu(bn(" in text


@pytest.mark.parametrize("use", ["keep(bn)", "bn.forward(x)", "other = bn"])
def test_a_layer_that_may_be_called_unseen_keeps_its_activation(use):
    code = "c = fluid.dygraph.Conv2D(2, 2, 1)\nbn = fluid.dygraph.BatchNorm(2, 'relu')\nbn(c(x))\n"
    assert "paddle.nn.BatchNorm(2, act='relu')" in run(code + use).text


@pytest.mark.parametrize(("release", "told"), [("1.7", True), ("1.8", False)])
def test_the_mode_that_models_shared_is_kept(release, told):
    result = run("a, b = fluid.dygraph.BatchNorm(2), Net()\na.train()\nb.eval()\n", release)
    assert ("train-eval.kept" in keys(result)) is told


def test_the_conversion_keeps_every_condition_of_the_flag():
    text = run(
        "D = fluid.dygraph\n"
        "net = D.Sequential(D.Conv2D(2, 2, 1), D.BatchNorm(2))\n"
        "s = fluid.BuildStrategy()\n"
        "if use_gpu:\n"
        "    s.sync_batch_norm = cards > 1\n"
    ).text
    convert = "net = paddle.nn.SyncBatchNorm.convert_sync_batchnorm(net)"
    assert f"if use_gpu and (cards > 1):\n    {convert}\n" in text
    assert "sync_batch_norm" not in text
