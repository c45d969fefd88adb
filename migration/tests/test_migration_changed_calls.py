"""Where the rows of what changed after 2.0 apply, and where the code shows that they need not."""

import ast
from pathlib import Path
from textwrap import dedent

import pytest

from paddle_migrate import migrate


def run(code, source="2.4", target="3.3"):
    return migrate(f"import numpy as np\nimport paddle\n{dedent(code)}\n", source, target)


def keys(result):
    return [finding.key for finding in result.findings]


@pytest.mark.parametrize(
    "code",
    [
        "def f(x):\n    return int(paddle.max(x))",
        "def f(x):\n    top = paddle.max(x, 1) * 2\n    return x > top, top.numpy()",
        "def f(x):\n    return paddle.clip(x / 2, 0, 9).astype('int64')",
        "def f(x):\n    return paddle.maximum(x.detach(), x.detach())",
        "def f(x):\n    with paddle.no_grad():\n        return paddle.clip(x, 0, 1)",
        "@paddle.no_grad()\ndef f(x):\n    return paddle.minimum(x, -x)",
        "def f(x):\n    n, _ = paddle.shape(x)\n    return x.reshape([n * 2, -1])[:n]",
        "def f(x):\n    return paddle.arange(x.shape[1] + 1), paddle.sum(x), paddle.norm(x, 2, 1)",
        "def f(x):\n    return np.ones(3).max(), paddle.to_tensor(x).numpy().clip(0, 1)",
        "def f(x):\n    return isinstance(x, paddle.nn.BCEWithLogitsLoss)",
        "paddle.nn.GroupNorm(2, 4), paddle.nn.initializer.XavierUniform()",
    ],
)
def test_a_call_whose_numbers_cannot_change_stays(code):
    assert [key for key in keys(run(code)) if key.startswith("mapping.")] == []


@pytest.mark.parametrize(
    ("code", "new"),
    [
        ("def f(x):\n    top = paddle.max(x, 1)\n    return top.numpy(), top", "max_2x(x, 1)"),
        ("def f(x):\n    global top\n    top = paddle.max(x, 1)\n    top.numpy()", "max_2x(x, 1)"),
        ("with paddle.no_grad():\n    f = lambda x: paddle.clip(x, 0)", "clip_2x(x, 0)"),
        ("def f(x, kw):\n    return paddle.clip(x, **kw)", "clip_2x(x, **kw)"),
        ("from paddle import round as r\nr(paddle.ones([1]))", "round_2x(paddle"),
        ("class L(paddle.nn.BCEWithLogitsLoss): pass", "L(BCEWithLogitsLoss2x)"),
        (
            "class L(paddle.nn.Layer):\n    def part(self, x):\n        return (x + 1).clip(0)",
            "clip_2x(x + 1, 0)",
        ),
        ("def f(x, n):\n    return x.reshape([paddle.shape(x)[0] * n])", '.astype("int32")'),
    ],
)
def test_a_call_whose_numbers_may_change_is_kept(code, new):
    result = run(code)
    assert new in result.text
    assert migrate(result.text, "2.4").text == result.text


def test_a_row_applies_only_across_its_change():
    code = "def f(x):\n    return paddle.clip(x, 0, 1), paddle.floor_divide(x, x)"
    found = {
        route: [name in run(code, *route).text for name in ("clip_2x", "quotient_1x")]
        for route in (("2.4", "3.0"), ("2.5", "3.0"), ("2.5", "3.1"))
    }
    assert list(found.values()) == [[False, True], [False, False], [True, False]]


@pytest.mark.parametrize(
    "code",
    [
        "sample = [paddle.uniform]",
        "paddle.enable_static()\npaddle.static.Executor()\n"
        "paddle.nn.functional.grid_sample(x, grid, 'nearest')",
    ],
)
def test_a_use_that_cannot_be_rewritten_is_reported(code):
    assert "mapping.changed" in keys(run(code))


def test_a_call_that_the_possible_releases_read_differently_is_reported():
    code = (
        "from paddle import fluid\ndef f(x):\n    return fluid.layers.scatter(x, x, paddle.abs(x))"
    )
    assert "mapping.which-release" in keys(run(code, None))
    assert "mapping.which-release" not in keys(run(code, "2.2"))


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_later_hop_brings_a_generated_wrapper_up_to_date(command, is_edited):
    Path("a.py").write_text(
        "import paddle.fluid as fluid\nsteps = [fluid.layers.round, fluid.layers.shape]\n"
    )
    Path("b.py").write_text("import paddle.fluid as fluid\nsteps = [fluid.layers.reduce_max]\n")
    compat = Path("fluid_compat.py")

    def wrapper():
        named = {getattr(node, "name", ""): node for node in ast.parse(compat.read_text()).body}
        assert ("max_2x" in named) == ("max_2x" in ast.unparse(named["legacy_reduce_max"]))
        return ast.unparse(named["legacy_reduce_max"])

    command("fix", ".", "--write", "--from", "1.8", "--to", "2.6")
    assert "paddle.max(" in wrapper()
    compat.write_text(compat.read_text() + "\n# Mine.\n" * is_edited)
    command("fix", ".", "--write")
    assert "max_2x(" in wrapper()
    done = compat.read_text()
    command("fix", ".", "--write")
    assert compat.read_text() == done
