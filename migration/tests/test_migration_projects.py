"""What only a project as a whole shows: names across files, the set-up, and the helpers' module."""

import json
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from paddle_conform import oracles
from paddle_migrate import migrate
from paddle_migrate.project.run import migrate_files
from paddle_migrate.results import Options
from proof import forked
from proof import whole_projects as proof
from proof.examples import numbers

FLUID = "import paddle.fluid as fluid\n"
HELPED = FLUID + "def f(act):\n    return fluid.dygraph.Linear(2, 2, act=act)\n"
LEFT = "fluid.layers.ssd_loss(x)"
STARTS = [(project, start) for project in proof.projects() for start in project.starts]
IDS = [f"{project.name} {start}" for project, start in STARTS]
each_start = pytest.mark.parametrize(("project", "start"), STARTS, ids=IDS)


@pytest.fixture
def fix(command):
    """Writes these files, migrates the folder, and gives the JSON's findings."""

    def run(files, *options):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(dedent(text), "utf-8")
        _, out, err = command("fix", ".", "--write", "--format", "json", *options)
        assert err == ""
        return [{**f, "path": e["path"]} for e in json.loads(out)["files"] for f in e["findings"]]

    return run


def read(name):
    return Path(name).read_text("utf-8")


def python(*words, folder="."):
    """With an empty Paddle, which is enough for a module to import."""
    stub = "import sys, unittest.mock as m; sys.modules['paddle'] = m.MagicMock(); "
    code = stub + "; ".join(words)
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)


@each_start
def test_a_project_prints_its_old_numbers_on_every_target(project, start):
    old, *new = (numbers(run.recorded_output()) for run in proof.runs(project, start))
    assert old
    if "main.json" in project.files:
        assert old == pytest.approx(json.loads(project.files["main.json"]), rel=1e-5)
    same = [got == pytest.approx(old, rel=1e-4, abs=1e-7) for got in new]
    assert same == [not project.reported] * len(project.targets)


@pytest.mark.parametrize(
    "project", [p for p in proof.projects() if p.reported], ids=lambda p: p.name
)
def test_a_bug_of_fluid_is_reported_on_its_line(project):
    lines = project.files["main.py"].decode().splitlines()
    for target in project.targets:
        found = [at for r in proof.migrated(project, target) for at in r.findings]
        to_read = {lines[at.line - 1].strip() for at in found if at.finding.kind != "rewritten"}
        assert project.reported in to_read


@pytest.mark.parametrize(("project", "start"), STARTS[::3], ids=IDS[::3])
def test_the_recording_is_what_3_3_does_now(project, start):
    if not oracles.launcher("3.3.1").exists():
        pytest.skip("Paddle 3.3.1 is not installed")
    run = proof.runs(project, start)[-1]
    if len(project.starts) > 1 or re.search("import|launch", project.name):
        printed = run.output()  # These are about what happens before Paddle is imported.
    else:
        done = forked.run(run.files, run.release, start.split())
        assert done.returncode == 0, done.stderr
        printed = done.stdout
    assert numbers(printed) == pytest.approx(numbers(run.recorded_output()), rel=1e-4)


@pytest.mark.parametrize("project", proof.projects(), ids=lambda project: project.name)
def test_a_project_draws_its_findings_and_a_second_run_changes_nothing(project, tmp_path):
    findings = [at.finding for result in proof.migrated(project, "3.3") for at in result.findings]
    assert {finding.key for finding in findings} >= set(project.expect)
    assert any(finding.kind == "manual" for finding in findings) == project.left
    for name, data in proof.runs(project, project.starts[0])[-1].files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    options = Options(project.release[:3], "3.3", write=False)
    again = list(migrate_files(sorted(tmp_path.rglob("*.py")), options, map))
    assert [(result.diff, result.error) for result in again] == [("", None)] * len(again)
    left = {at.finding.key for r in again for at in r.findings if at.finding.kind == "manual"}
    assert left == {finding.key for finding in findings if finding.kind == "manual"}


@pytest.mark.parametrize(
    ("offer", "use"),
    [
        ("from paddle.fluid.layers import relu", "from lib.ops import relu\ny = relu(1)"),
        ("from paddle.fluid.layers import relu as r", "import lib.ops\ny = lib.ops.r(1)"),
        ("from paddle.fluid.layers import *", "from lib import ops\ny = ops.relu(1)"),
        ("from paddle.fluid.layers import *", "from lib.ops import *\ny = relu(1)"),
        ("import paddle.fluid as F", "from lib.ops import *\ny = F.layers.relu(1)"),
        ("import paddle.fluid as F\nL = F.layers", "from lib.ops import L\ny = L.relu(1)"),
        ("import paddle.fluid as F", "import sys\nsys.path.append('lib')\nimport ops\ny = ops.F.layers.relu(1)"),
    ],
)  # fmt: skip
def test_a_name_is_followed_through_another_file(fix, offer, use):
    findings = fix({"lib/ops.py": offer + "\n", "main.py": use + "\n"})
    assert read("main.py").endswith("y = paddle.nn.functional.relu(1)\n")
    assert {finding["kind"] for finding in findings} == {"rewritten"}
    assert python("import main").stderr == ""


@pytest.mark.parametrize(
    "files",
    [
        {"lib/__init__.py": "from paddle.fluid.layers import relu\n"},
        {"lib.py": "from paddle.fluid.layers import relu\n__all__ = ['relu']\n"},
        {"lib.py": "from paddle.fluid.layers import relu\n", "a.py": "from lib import relu\n"},
    ],
)
def test_a_name_that_others_may_take_stays(fix, files):
    fix(files)
    assert python("from lib import relu").stderr == ""


def test_each_program_of_a_repository_gets_its_own_modules(fix):
    files = {"a/ops.py": "from paddle.fluid.layers import relu as f\n", "b/ops.py": "f = abs\n"}
    fix(files | dict.fromkeys(("a/main.py", "b/main.py"), "from ops import f\nprint(f(1))\n"))
    assert "relu(1)" in read("a/main.py")
    assert read("b/main.py") == "from ops import f\nprint(f(1))\n"


@pytest.mark.parametrize(
    "code",
    [
        "try:\n    pass\nexcept OSError as fluid:\n    fluid.layers.relu(x)",
        "match x:\n    case [fluid]:\n        fluid.layers.relu(x)",
        "match x:\n    case {**fluid}:\n        fluid.layers.relu(x)",
    ],
)
def test_except_and_match_bind_names(code):
    body = "def f(x):\n" + re.sub(r"(?m)^", "    ", code) + "\n"
    assert migrate(FLUID + body).text == body


def test_the_release_is_inferred_from_the_whole_program(fix):
    layer = FLUID + "def norm(a, b):\n    return fluid.dygraph.BatchNorm(a, b)\n"
    main = FLUID + "import layer\nfluid.dygraph.Linear(1, 1)\n"
    assert "source-release" not in {f["rule"] for f in fix({"layer.py": layer, "main.py": main})}


def test_a_file_of_another_framework_is_left_alone(fix):
    loop = "import torch\ndef fit(loss, opt):\n    loss.backward()\n    opt.minimize(loss)\n"
    fix({"loop.py": loop, "main.py": HELPED + "import loop\n"})
    assert read("loop.py") == loop


def test_the_set_up_loads_paddle_no_sooner_than_the_script_did(fix):
    main = """
        import os
        def main():
            os.environ["CUDA_VISIBLE_DEVICES"] = "1"
            import train
            train.run()
        main()
    """
    fix({"main.py": main, "train.py": FLUID + "def run():\n    fluid.Executor(place)\n"})
    text = read("main.py")
    assert text.index("CUDA") < text.index("import paddle") < text.index("enable_static")
    assert text.index("CUDA") < text.index("import fluid_compat")


@pytest.mark.parametrize(
    "code",
    [
        f"{FLUID}def f(x):\n    return {LEFT}\n",
        f"import paddle.fluid\ndef f(x):\n    return paddle.{LEFT}\n",
        "from paddle.fluid.layers import ssd_loss\ndef f(x):\n    ssd_loss(x)\n",
        "from paddle.fluid.layers import *\ndef f(x):\n    ssd_loss(x)\n",
        f"def f(x):\n    import paddle.fluid as fluid\n    return {LEFT}\n",
        f"{FLUID}class f(fluid.layers.ssd_loss):\n    def __init__(self, x): ...\n",
        f"{FLUID}@fluid.layers.ssd_loss(1)\ndef f(x): ...\n",
        f"{FLUID}def f(x):\n    return isinstance(x, fluid.layers.ssd_loss)\n",
        f"{FLUID}def f(x):\n    return x == fluid.layers.ssd_loss\n",
    ],
)
@pytest.mark.parametrize("others", [{}, {"other.py": HELPED}], ids=["alone", "project"])
def test_a_name_that_is_left_fails_only_when_its_line_runs(fix, code, others):
    advice = next(f["message"] for f in fix({"m.py": code, **others}) if f["rule"] == "detection")
    done = python("import m", "print('imported')", "m.f(1)")
    assert done.stdout == "imported\n"
    assert "NotImplementedError: paddle.fluid.layers.ssd_loss" in done.stderr
    assert advice[-40:] in done.stderr
    once = read("m.py")
    assert "detection" in {finding["rule"] for finding in fix({})}
    assert read("m.py") == once


def test_a_mended_call_is_migrated_by_the_next_run_and_its_stand_in_goes(fix):
    fix({"m.py": FLUID + "def f(x):\n    return fluid.layers.reduce_sum(x, axis=1)\n", "n.py": ""})
    fix({"m.py": read("m.py").replace("axis=", "dim=")})
    assert "paddle.sum(x, axis=1)" in read("m.py")
    assert "Removed" not in read("m.py")


def test_a_try_that_imports_the_same_thing_twice_goes():
    load = "    from paddle.fluid.{} import relu\n"
    code = f"try:\n{load.format('layers')}except ImportError:\n{load.format('layers.nn')}relu(1)\n"
    assert migrate(code).text == "import paddle\npaddle.nn.functional.relu(1)\n"


def test_an_empty_shape_leaves_no_debris():
    assert "shape=[None])" in migrate(FLUID + "fluid.layers.data('x', [])\n").text


def test_one_module_of_helpers_serves_scripts_in_every_folder(fix):
    names = ("top.py", "a/one.py", "b/deep/two.py")
    fix(dict.fromkeys(names, HELPED))
    assert [str(path) for path in Path().rglob("fluid_compat.py")] == ["fluid_compat.py"]
    for path in map(Path, names):
        assert "def with_act" not in read(path)
        assert python(f"import {path.stem}", folder=path.parent).stderr == ""


def test_the_helpers_of_an_installable_project_go_inside_its_package(fix):
    demo = "import lib.net\n" + HELPED
    fix({"setup.py": "", "lib/__init__.py": "", "lib/net.py": HELPED, "demo/run.py": demo})
    assert "from . import fluid_compat\n" in read("lib/net.py")
    assert "from lib import fluid_compat\n" in read("demo/run.py")


def test_a_lone_script_and_a_notebook_keep_their_helpers(fix):
    cell = {"cell_type": "code", "source": HELPED}
    fix({"m.py": HELPED, "n.ipynb": json.dumps({"cells": [cell]})})
    assert "def with_act" in read("m.py")
    assert "def with_act" in read("n.ipynb")
    assert not Path("fluid_compat.py").exists()


def test_a_later_run_adds_to_the_module_and_keeps_the_users_edits(fix):
    fix({"a.py": HELPED, "b.py": ""})
    fix({"b.py": f"{FLUID}def f(x):\n    {LEFT}\n"})
    assert "def with_act" in read("fluid_compat.py")
    edited = read("fluid_compat.py").replace("def with_act", "# Mine.\ndef with_act")
    more = f"{FLUID}def f(x):\n    fluid.dygraph.no_grad(x)\n    fluid.layers.lstm(x)\n"
    fix({"fluid_compat.py": edited, "c.py": more})
    assert read("fluid_compat.py").startswith(edited)
    assert "LSTMCell" in python("import c", "c.f(1)").stderr
    grown = read("fluid_compat.py")
    fix({})
    assert read("fluid_compat.py") == grown


def test_a_users_file_of_that_name_is_never_touched(fix):
    fix({"a.py": HELPED, "fluid_compat.py": "mine = 1\n"})
    assert read("fluid_compat.py") == "mine = 1\n"
    assert python("import a", "a.fluid_compat_2.with_act").stderr == ""


def test_an_entry_gets_only_what_it_can_reach_and_the_surest_first(fix):
    def function(name, api, indent=""):
        return f"{indent}def {name}(x):\n{indent}    fluid.layers.{api}_target_assign(x)\n"

    library = FLUID + function("maybe", "retinanet") + function("always", "rpn")
    library += function("never", "rpn") + "class Net:\n" + function("unused", "rpn", "    ")
    main = "import lib\nif __name__ == '__main__':\n    lib.always(lib.Net())\n    if x:\n        lib.maybe(1)\n"
    files = {"lib.py": library, "main.py": main, "other.py": FLUID + LEFT + "\n"}
    left = [f for f in fix(files, "--entry", "main.py") if f["kind"] == "manual"]
    ordered = sorted(left, key=lambda finding: finding["distance"])
    assert [re.search(r"(\w+)_target", f["message"])[1] for f in ordered] == ["rpn", "retinanet"]


def test_a_value_made_from_itself_is_no_recursion():
    code = (
        "def best(groups):\n    for v in groups:\n        v = sorted(v)\n        print(v[0][0])\n"
    )
    assert migrate(FLUID + code).text == code


def test_running_out_of_memory_is_not_called_nesting(command, old, monkeypatch):
    def fail(error):
        def raises(*_, **__):
            raise error

        return raises

    Path("a.py").write_text(old, "utf-8")
    migrate(old)
    with monkeypatch.context() as patch:
        patch.setattr("paddle_migrate.text.source.ast.parse", fail(MemoryError))
        patch.setattr("mmap.mmap", fail(OSError))
        status, _, err = command("fix", "a.py")
    assert (status, "out of memory" in err, "nested" in err) == (2, True, False)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("from collections import OrderedDict, Mapping", "from collections import OrderedDict\nfrom collections.abc import Mapping"),
        ("import collections\ncollections.Sequence", "import collections.abc\ncollections.abc.Sequence"),
        ("import numpy as n\nn.int, n.Inf, n.int32", "import numpy as n\nint, n.inf, n.int32"),
        ("import numpy as np\ndef f(int): np.int", "import numpy as np\ndef f(int): np.int64"),
        ("import yaml\nyaml.load(f)", "import yaml\nyaml.load(f, Loader=yaml.FullLoader)"),
        ("import paddle\nprint(paddle.__version__)", "import paddle\nprint(paddle.__version__)"),
        ("import paddle\npaddle.version.minor > '6'", "import paddle\n\"8\" > '6'"),
        ("import paddle.compat", "import paddle"),
        ("import numpy as np\nnp.reshape(a, newshape=[1])", "import numpy as np\nnp.reshape(a, [1])"),
        ("import numpy as np\nnp.array(a, copy=False)", "import numpy as np\nnp.asarray(a)"),
        ("np = mine()\nnp.int", "np = mine()\nnp.int"),
    ],
)  # fmt: skip
def test_what_changed_around_paddle(old, new):
    assert migrate(f"{FLUID}{old}\n", "1.8").text == f"{new}\n"


def test_the_work_grows_with_the_number_of_files(tmp_path):
    def calls(size):
        folder = tmp_path / str(size)
        (folder / "lib").mkdir(parents=True)
        for n in range(size):
            (folder / f"lib/m{n}.py").write_text(
                f"from .m{max(n - 1, 0)} import f as g\n{HELPED}g(1)\n"
            )
            (folder / f"run{n}.py").write_text(f"import lib.m{n}\nlib.m{n}.f(1)\n")
        count = 0

        def tick(*_):
            nonlocal count
            count += 1

        sys.setprofile(tick)
        try:
            results = list(
                migrate_files(sorted(folder.rglob("*.py")), Options("1.8", "3.3", False), map)
            )
        finally:
            sys.setprofile(None)
        assert not any(result.error for result in results)
        return count

    calls(1)
    assert calls(60) < 11 * calls(6)


def test_a_registry_can_look_a_name_that_is_left_up_again(fix):
    code = "import sys\nop = fluid.layers.ssd_loss\nsame = getattr(sys.modules[op.__module__], op.__name__)\n"
    fix({"m.py": FLUID + code, "n.py": ""})
    done = python("import m", "print('imported')", "m.same(1)")
    assert (done.stdout, "NotImplementedError" in done.stderr) == ("imported\n", True)


def test_a_module_that_is_gone_beside_fluid_fails_only_when_it_is_used(fix):
    findings = fix({"m.py": FLUID + "from paddle.utils.plot import Ploter\n"})
    assert [(f["rule"], f["kind"]) for f in findings] == [("removed-alias", "manual")]
    done = python("import m", "print('imported')", "m.Ploter()")
    assert (done.stdout, "paddle.utils.plot.Ploter is not" in done.stderr) == ("imported\n", True)


@pytest.mark.parametrize("fluid_is_last", [True, False])
def test_the_later_of_two_imports_has_the_name(fluid_is_last):
    loads = ["from paddle.fluid.layers import tanh\n", "from numpy import tanh\n"]
    result = migrate("".join(loads[:: -1 if fluid_is_last else 1]) + "y = tanh(1)\n")
    assert result.text.endswith("y = paddle.tanh(1)\n" if fluid_is_last else "\ny = tanh(1)\n")
    assert "fluid" not in result.text


def test_a_number_that_fluid_gives_is_no_tensor():
    text = migrate(FLUID + "n = int(fluid.core.get_cuda_device_count())\n").text
    assert text.endswith("n = int(paddle.device.cuda.device_count())\n")


def test_a_name_may_pass_through_hundreds_of_modules(fix):
    chain = {f"m{n}.py": f"from m{n + 1} import *\n" for n in range(400)}
    fix({**chain, "m400.py": FLUID, "a.py": "from m0 import *\ny = fluid.layers.relu(1)\n"})
    assert read("a.py").endswith("y = paddle.nn.functional.relu(1)\n")
