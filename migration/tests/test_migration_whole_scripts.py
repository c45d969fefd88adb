"""The text that comes out for code beyond clipping, and what is left and reported."""

import ast
import difflib
import os
import pty
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent, indent

import pytest

from paddle_migrate import helpers, migrate
from paddle_migrate.analysis.spellings import canonical
from paddle_migrate.catalog import advice_for
from paddle_migrate.mapping import loader
from paddle_migrate.results import Options, migrate_bytes
from proof import TARGETS
from proof import examples as proof

FLUID = "import paddle.fluid as fluid\n"
MOST_USED = (proof.PROOF / "most_used.txt").read_text().splitlines()[1:]
# A use of each name that has no row, because its rewrite looks at the code around it.
BY_RULE = {
    r"optimizer\.\w+": "{}(0.1, momentum=0.9)",
    r"clip\.Gradient.*|dygraph_grad_clip\..*": "{}(1.0)",
    r"clip\.set_gradient_clip": "fluid.layers.fc(x, 1)\n{}(c)\nfluid.optimizer.SGD(0.1).minimize(l)",
    r"dygraph\.BatchNorm": "{}(num_channels=2)",
    r"io\.DataLoader": "{}.from_generator(capacity=2)",
}


def run(code, release="1.8", target="3.3"):
    return migrate(FLUID + dedent(code).lstrip("\n"), release, target)


def keys(result):
    return [finding.key for finding in result.findings]


def is_rewritten(name):
    if canonical(name) in loader.rows():
        return True
    uses = (use for pattern, use in BY_RULE.items() if re.fullmatch(rf"fluid\.({pattern})", name))
    code = next(uses, "{}()").format(name)
    code = code if re.search("Momentum|RMSProp", name) else code.replace(", momentum=0.9", "")
    return "Removed" not in run(code, "1.7").text


def test_each_of_the_most_used_names_is_rewritten_or_has_its_own_advice():
    left = [name for name in MOST_USED if not is_rewritten(name)]
    assert len(MOST_USED) == 200
    assert [name for name in left if not advice_for(canonical(name))] == []
    for language in ("en", "zh"):
        page = (proof.PROOF.parent / f"results.{language}.md").read_text("utf-8")
        assert re.search(rf"\b{200 - len(left)}\b", page)
    assert len(left) <= 50


@pytest.mark.parametrize(
    ("imports", "name"),
    [
        ("from paddle.fluid.layers import relu", "relu"),
        ("from paddle.fluid.layers.nn import relu as r", "r"),
        ("from paddle.fluid.layers import *", "relu"),
        ("import paddle.fluid.layers as F", "F.nn.relu"),
        ("import paddle\nimport paddle.fluid", "paddle.fluid.layers.relu"),
        ("from paddle import fluid\nL = fluid.layers\nr = L.relu", "r"),
        ("from paddle.fluid import layers, ParamAttr", "layers.relu"),
    ],
)
def test_every_import_path_is_one_name(imports, name):
    text = migrate(f"{imports}\ny = {name}(1)\n").text
    assert text == "import paddle\ny = paddle.nn.functional.relu(1)\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("layers.hard_sigmoid(x)", "nn.functional.hardsigmoid(x, slope=0.2)"),
        ("layers.reduce_sum(x, 1, True)", "sum(x, axis=1, keepdim=True)"),
        ("layers.elementwise_add(x, y, act='tanh')", "tanh(paddle.add(x, y))"),
        ("data('x', [None, 3])", "static.data('x', [None, 3])"),
        ("initializer.ConstantInitializer(0.5)", "nn.initializer.Constant(0.5)"),
        ("framework.default_main_program()", "static.default_main_program()"),
        ("core.CPUPlace()", "CPUPlace()"),
    ],
)
def test_a_call_reads_as_it_would_be_written(old, new):
    text = run(f"def f(x, y):\n    use(fluid.{old})\n", target="2.6").text
    assert text == f"import paddle\ndef f(x, y):\n    use(paddle.{new})\n"


@pytest.mark.parametrize(
    ("key", "code"),
    [
        ("fluid-remains.name", "fluid.layers.no_such_layer(x)"),
        ("fluid-remains.name", "getattr(fluid.layers, name)(x, y)"),
        ("lod.other", "fluid.contrib.layers.var_conv_2d(x)"),
        ("mapping.argument", "fluid.layers.reduce_sum(x, axis=1)"),
        ("mapping.signature", "fluid.layers.relu()"),
        ("mapping.activation", "fluid.layers.elementwise_add(x, y, act='log_softmax')"),
        ("mapping.order", "fluid.layers.elementwise_sub(y=draw(), x=draw())"),
        ("mapping.indirect", "class Mine(fluid.dygraph.PRelu): ..."),
        ("mapping.name-scope", "fluid.dygraph.Conv2D(self.full_name(), 3, 3)"),
        ("mapping.name-scope", "n = 'p'\nfluid.dygraph.Pool2D(n, pool_size=2)"),
        ("mapping.name-scope", "fluid.dygraph.PRelu('prelu', 'all')"),
        ("mapping.fc", "fluid.dygraph.FC('fc', 3)"),
    ],
)
def test_what_cannot_be_kept_is_left_and_reported(key, code):
    result = run(code)
    assert key in keys(result)
    assert result.text.endswith(f"\n{code}")
    assert '\nfluid = Removed("fluid")\n' in result.text
    assert run(code, target="2.0").text.count("Removed") == 0


def test_line_breaks_and_comments_follow_their_arguments():
    result = run(
        """
        y = fluid.layers.reduce_mean(fluid.layers.concat([a,
                                                          b], 1),  # joined
                                     dim=1)
        """
    )
    assert result.text.splitlines()[1:] == [
        "y = paddle.mean(paddle.concat([a,",
        "                               b], axis=1),  # joined",
        "                axis=1)",
    ]


def test_a_line_that_grows_too_long_is_broken():
    text = run(f"{'y' * 40} = fluid.layers.hard_sigmoid(fluid.layers.relu(first_input))\n").text
    assert text.splitlines()[1:] == [
        f"{'y' * 40} = paddle.nn.functional.hardsigmoid(",
        "    paddle.nn.functional.relu(first_input), slope=0.2",
        ")",
    ]


def test_a_guard_that_runs_once_goes_and_strings_keep_their_blanks():
    code = 'with fluid.dygraph.guard():  # eager\n    s = """a\n    b"""\n    if s:\n        f(1,\n          2)\n'
    assert run(code).text == '# eager\ns = """a\n    b"""\nif s:\n    f(1,\n      2)\n'


@pytest.mark.parametrize(
    "code",
    [
        "for _ in range(2):\n    with fluid.dygraph.guard():\n        f()\n",
        "def library():\n    with fluid.dygraph.guard():\n        f()\n",
        "with fluid.dygraph.guard():\n    f()\nfluid.Executor(place)\n",
        "with fluid.dygraph.guard():\n        f()\n        if x:\n        \tg()\n",
    ],
)
def test_any_other_guard_becomes_a_context_manager(code):
    assert "with dygraph_guard():" in run(code).text


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ("print(loss.numpy()[0])", "print(loss.numpy().item())"),
        ("float(loss.numpy())", "loss = paddle.mean(x)\nfloat(loss.numpy())"),
        ("log(loss.numpy())", "loss = paddle.mean(x).reshape([1])"),
        ("[value] = loss.numpy()", "loss = paddle.mean(x).reshape([1])"),
        ("print(model(x).numpy()[0])", "print(np.atleast_1d(model(x).numpy())[0])"),
        ("print(fluid.layers.softmax(x).numpy()[0])", "softmax(x).numpy()[0])"),
        ("a = np.zeros(2)\na[0] = loss.numpy()", "mean(x)\na = np.zeros(2)\na[0] = loss.numpy()\n"),
        ("a = np.zeros(2)\nl = f()\nl.backward()\na[0] = l.numpy()", "a[0] = l.numpy().item()"),
        ("a = np.zeros((2, 2))\na[0] = f().numpy()", "a[0] = f().numpy()\n"),
        ("print(sizes[0], x.shape[0])", "print(sizes[0], x.shape[0])"),
        ("print(exe.run(fetch_list=[x, loss])[1][0])", "[x, loss])[1].item())"),
    ],
)
def test_a_loss_with_no_dimension(use, expected):
    assert expected in run(f"import numpy as np\nloss = fluid.layers.mean(x)\n{use}\n").text


def test_gradients_that_are_cleared_get_no_second_clearing():
    result = run(
        """
        def step(model, opt, loss, parallel):
            if parallel:
                model.scale_loss(loss).backward()
            else:
                loss.backward()
            opt.minimize(loss)
            model.clear_gradients()
        """
    )
    assert result.text.count("clear_grad") == 1


def test_a_helper_yields_its_name_to_the_users_own():
    text = run("activate = 1\nfluid.dygraph.Linear(2, 2, act=act)\n").text
    assert "def activate_(x, act):" in text
    assert "return activate_(type(self).forward(" in text


def test_a_second_run_leaves_a_file_that_still_has_stand_ins():
    code = "def f(x):\n    y = fluid.layers.ssd_loss(x, n)\n    z = fluid.layers.fc(y, 2)\n"
    once = run(code + "    w = y * z\n    y.stop_gradient = True\n").text
    assert "Removed(" in once
    assert migrate(once).text == once


def test_no_two_helpers_have_one_name():
    code = "\n".join(path.read_text("utf-8") for path in helpers.RUNTIME.glob("*.py"))
    assert sorted(re.findall(r"(?m)^(?:def|class) (\w+)", code)) == sorted(helpers.homes())


def test_helpers_run_on_python_3_7_and_do_not_use_fluid():
    for code in (helpers.named(name).code for name in helpers.homes()):
        ast.parse(code, feature_version=(3, 7))
        assert not re.search(r"paddle\.fluid|import fluid\b", code)


@pytest.mark.parametrize("target", TARGETS)
def test_arguments_that_are_variables_never_break_a_file(target):
    for row in {row for row in loader.rows().values() if row.takes and row.is_fluid}:
        names = ", ".join(row.defaults)
        for given in (row.defaults, [name for name, v in row.defaults.items() if v is None]):
            passed = ", ".join(f"{name}={name}" for name in given)
            result = run(f"def f({names}):\n    return {row.name}({passed})\n", target=target)
            is_left = any(finding.kind == "manual" for finding in result.findings)
            assert (row.name in result.text) == is_left


@pytest.mark.parametrize("example", proof.scripts()[::3], ids=lambda example: example.name)
def test_the_diff_is_what_patch_applies(example, tmp_path):
    result, new = migrate_bytes(
        "a.py", example.before.encode(), Options(example.source, "3.3", False)
    )
    (tmp_path / "a.py").write_text(example.before, "utf-8")
    subprocess.run(["patch", "-p0"], input=result.diff.encode(), cwd=tmp_path, check=True)
    assert (tmp_path / "a.py").read_bytes() == new
    shortest = list(difflib.unified_diff(example.before.splitlines(), new.decode().splitlines()))
    assert result.diff.count("\n") < 1.3 * len(shortest)


@pytest.mark.parametrize("nested", [False, True])
def test_the_work_grows_with_the_length_of_a_file(nested):
    script = (proof.PROOF / "scripts" / "st_compiled_warmup.py").read_text()
    script += (proof.PROOF / "scripts" / "dy_batchnorm_positional.py").read_text()

    def calls(copies):
        body = f"def job():\n{indent(script, '    ')}" if nested else script
        count = 0

        def tick(*_):
            nonlocal count
            count += 1

        sys.setprofile(tick)
        try:
            migrate(body * copies, "1.7")
        finally:
            sys.setprofile(None)
        return count

    migrate(script)
    assert calls(20) < 12 * calls(2)


def test_a_terminal_gets_a_progress_bar_and_a_pipe_does_not(tmp_path, old):
    for name in "abc":
        Path(tmp_path, f"{name}.py").write_text(old, "utf-8")
    command = [sys.executable, "-m", "paddle_migrate", "fix", "."]
    reader, terminal = pty.openpty()
    subprocess.run(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=terminal, check=False)
    os.set_blocking(reader, False)
    assert re.search(rb"[123]/3", os.read(reader, 9999))
    os.close(reader), os.close(terminal)
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, check=False).stderr == b""


def test_an_activation_named_at_run_time_is_called_and_reviewed():
    result = run("def f(x, settings):\n    return getattr(fluid.layers, settings.act)(x)\n")
    assert "return activate(x, settings.act)\n" in result.text
    assert "mapping.any-name" in keys(result)
