"""What compare does when a script or an argument is at fault. No Paddle is needed."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

from paddle_conform.oracles import launcher

PYTHON = shlex.quote(sys.executable)


@pytest.fixture
def fails(command):
    def run(code, *options, script="old.py", python=PYTHON):
        Path(script).write_text(code, "utf-8")
        pythons = ("--old-python", python, "--new-python", PYTHON)
        status, said, errors = command("compare", script, script, *pythons, *options)
        assert status == 2
        return json.loads(said)["error"] if "json" in options else errors

    return run


def test_a_failing_script_shows_its_own_error_and_no_frame_of_the_probe(fails):
    errors = fails("print('loading')\ndef load():\n    raise KeyError('vocab')\nload()\n")
    assert "the old script, old.py, failed after 0 step(s)" in errors
    assert "    loading\n" in errors
    assert errors.endswith("KeyError: 'vocab'\n")
    assert [line.split(", in ")[1] for line in errors.splitlines() if 'File "' in line] == [
        "<module>",
        "load",
    ]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("print 1", "SyntaxError"),
        ("import sys; sys.exit(3)", "exited with status 3"),
        ("import sys; sys.exit('no data here')", "no data here"),
        ("import os; os.kill(os.getpid(), 9)", "killed by SIGKILL"),
        ("input()", "EOFError"),
        ("pass", "without importing Paddle"),
    ],
)
def test_each_way_of_ending_is_named(fails, code, message):
    assert message in fails(code)


def test_errors_come_as_json_and_in_chinese(fails):
    error = fails("1 / 0", "--format", "json", "--language", "zh")
    assert (error["id"], error["side"]) == ("raised", "old")
    assert error["message"] == "旧脚本 old.py 在完成 0 步后出错"
    assert "ZeroDivisionError" in error["traceback"]


@pytest.mark.parametrize(("options", "folder"), [((), "."), (("--chdir",), "a b")])
def test_the_script_runs_as_python_would_run_it(fails, options, folder):
    Path("a b").mkdir()
    Path("a b/static.py").write_text("NAME = 'sibling'\n")
    code = (
        "import json, os, static, sys\n"
        "print(json.dumps([__name__, static.NAME, sys.argv[1:], os.getcwd(), os.environ['A']]))"
    )
    arguments = ["--steps", "x y", "--", "-h"]
    options = (*options, "--format", "json", "--", *arguments)
    error = fails(code, *options, script="a b/t.py", python=f"A='1 2' {PYTHON} -B")
    expected = ["__main__", "sibling", arguments, str(Path(folder).resolve()), "1 2"]
    assert json.loads(error["output"]) == expected


def test_python_and_numpy_draw_alike_in_every_run(fails):
    code = (
        "import random, numpy as np\n"
        "print(random.random(), np.random.rand(), np.random.default_rng().random())\n"
        "np.random.seed(); print(np.random.rand())\n"
        "np.random.seed(0); print(np.random.rand())"
    )
    first, second = (fails(code, "--format", "json")["output"] for _ in range(2))
    assert first == second
    assert first.endswith("0.5488135039273248")


def running(process):
    state = subprocess.run(["ps", "-o", "stat=", "-p", process], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


@pytest.mark.skipif(os.name != "posix", reason="process groups")
def test_the_time_limit_ends_a_chatty_script_and_its_children(fails):
    code = (
        "import subprocess\n"
        "child = subprocess.Popen(['sleep', '60']).pid\n"
        "while True: print('chatter ' * 9, f'<{child}>')"
    )
    started = time.monotonic()
    errors = fails(code, "--timeout", "2")
    assert time.monotonic() - started < 20
    assert "time limit of 2 s after 0 step(s)" in errors
    assert 0 < errors.count("\n    chatter") <= 30
    assert not running(re.search(r"<(\d+)>", errors)[1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--new-python", "no-such-python"), "--new-python: no-such-python is not a program"),
        (("--new-python", "'python"), "--new-python: cannot read"),
        (("--new-python", ""), "--new-python: cannot read"),
        (("--old-python", "false"), "--old-python did not get as far as the script"),
        (("--new-python", "0.9"), "run paddle-conform install 0.9"),
        (("--plot", "nowhere/p.png"), "there is no folder nowhere"),
        (("--html", "nowhere/p.html"), "--html: nowhere/p.html must be a file in a folder"),
        (("--html", "old.py"), "not one of the scripts"),
        (("--plot", "p.txt"), "must end in one of .png"),
    ],
)
def test_a_bad_option_is_named_before_anything_runs(fails, options, message):
    # A run of this script would end the command with its own error.
    assert message in fails("1 / 0", *options)


@pytest.mark.parametrize("release", ["1.8", "1.8.5"])
@pytest.mark.parametrize("variable", ["FLUIDBRIDGE_CACHE", "XDG_CACHE_HOME"])
def test_a_release_is_found_where_it_is_installed(fails, monkeypatch, release, variable):
    monkeypatch.delenv("FLUIDBRIDGE_CACHE", raising=False)
    monkeypatch.setenv(variable, str(Path("a cache").absolute()))
    launcher("1.8.5").parent.mkdir(parents=True)
    launcher("1.8.5").write_text("#!/bin/sh\necho started\n")
    launcher("1.8.5").chmod(0o755)
    assert fails("", "--format", "json", python=release)["output"] == "started"


def test_a_plot_without_matplotlib(fails, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "--plot needs matplotlib" in fails("1 / 0", "--plot", "p.png")


def test_a_missing_script(command):
    pythons = ("--old-python", PYTHON, "--new-python", PYTHON)
    said = command("compare", "a.py", "b.py", *pythons)
    assert said == (2, "", "paddle-migrate: a.py is not a file\n")


@pytest.mark.parametrize("option", ["--steps=0", "--steps=1.5", "--timeout=-1", "--rtol=nan"])
def test_a_bad_number(fails, capsysbinary, option):
    with pytest.raises(SystemExit, match="2"):
        fails("", option)
    assert b"above 0" in capsysbinary.readouterr().err


def test_the_command_loads_no_numpy_or_matplotlib():
    code = "import sys, paddle_migrate.cli; print({'numpy', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
