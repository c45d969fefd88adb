"""``paddle-conform install``, on a machine whose Python 3.7 is a stand-in that fetches nothing."""

import dataclasses
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from paddle_conform import oracles
from paddle_conform.cli import main
from paddle_conform.oracles import command, recipe
from paddle_conform.releases import RELEASES

# Stands for Python: it makes "environments" that hold itself, and logs what it is asked to do.
PYTHON = """#!/bin/sh
echo "$*" >> "$LOG"
case "$*" in
  -V) echo "Python 3.7.0" ;;
  "-m venv --clear "*) mkdir -p "$4/bin" && cp "$0" "$4/bin/python" ;;
  *"$FAILS"*) echo "it went wrong" >&2; exit 1 ;;
  show) echo "devices=$CUDA_VISIBLE_DEVICES preload=$LD_PRELOAD" ;;
esac
"""


@pytest.fixture
def machine(tmp_path, monkeypatch):
    (python := tmp_path / "bin" / "python3.7").parent.mkdir()
    python.write_text(PYTHON)
    python.chmod(0o755)
    monkeypatch.setenv("PATH", str(python.parent), prepend=":")
    monkeypatch.setenv("FLUIDBRIDGE_CACHE", str(tmp_path / "my cache"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setenv("LOG", str(tmp_path / "log"))
    monkeypatch.setenv("FAILS", "nothing fails")
    return tmp_path


on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the old releases need Linux")


def pip_calls(machine):
    return [line for line in (machine / "log").read_text().splitlines() if "-m pip" in line]


@on_linux
def test_it_prints_a_command_that_starts_the_release_and_installs_once(machine, capsys):
    assert main(["install", "1.8"]) == 0
    said = capsys.readouterr().out
    start, _ = shlex.split(said.partition("Run a script:")[2].splitlines()[0])
    assert subprocess.check_output([start, "show"], text=True).startswith("devices= ")
    assert "paddlepaddle==1.8.5 protobuf<3.21" in pip_calls(machine)[-1]
    assert main(["install", "1.8.5"]) == 0
    assert (capsys.readouterr().out, len(pip_calls(machine))) == (said, 2)


@on_linux
@pytest.mark.parametrize("step", ["paddlepaddle==", "check.py"])
def test_a_failed_install_says_why_and_does_not_count(machine, capsys, monkeypatch, step):
    monkeypatch.setenv("FAILS", step)
    assert main(["install", "1.8"]) == 2
    assert "it went wrong" in capsys.readouterr().err
    assert not oracles.launcher("1.8.5").exists()


@on_linux
@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_the_printed_recipe_does_what_the_command_does(machine, capsys):
    assert main(["install", "--dry-run", "2.0"]) == 0
    assert not oracles.cache_folder().exists()
    subprocess.run(["sh", "-ec", capsys.readouterr().out], cwd=machine, check=True)
    assert main(["install", "2.0"]) == 0
    assert pip_calls(machine)[:2] == pip_calls(machine)[2:]
    for launcher in (machine / "paddle-2.0.0" / "python", oracles.launcher("2.0.0")):
        done = subprocess.run([launcher, "show"], capture_output=True, text=True, check=True)
        assert done.stderr == ""
        assert Path(done.stdout.partition("preload=")[2].strip()).name == "dl_sym.so"


@pytest.mark.parametrize(("name", "advice"), [("1.8.4", "1.8.5 is of"), ("two", "choose from")])
def test_an_unknown_release_installs_nothing(machine, capsys, name, advice):
    assert main(["install", "1.8", name]) == 2
    assert advice in capsys.readouterr().err
    assert not oracles.cache_folder().exists()


def test_another_platform_is_told_so(machine, capsys):
    assert not command.set_up(dataclasses.replace(RELEASES[0], platforms=("elsewhere",)))
    assert "no usable wheel" in capsys.readouterr().err


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.version)
def test_every_recipe_is_valid_shell(release):
    assert subprocess.run(["sh", "-nc", recipe.by_hand(release)], check=False).returncode == 0
