"""Every code block of the manual is run. The Chinese pages are held to the same code elsewhere."""

import doctest
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from paddle_conform import oracles
from paddle_conform.releases import named

DOCS = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    found = [page for page in sorted(DOCS.glob("*.en.md")) if blocks(page, language)]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


def test_there_is_no_other_kind_of_block():
    opened = [re.findall(r"^```(\w+)", page.read_text("utf-8"), re.M) for page in DOCS.glob("*.md")]
    assert {language for page in opened for language in page} == {"pycon", "sh", "toml"}


def test_the_sample_row_is_the_real_one():
    [block] = [block for page in DOCS.glob("*.md") for block in blocks(page, "toml")]
    [(name, shown)] = tomllib.loads(block)["rows"].items()
    table = DOCS.parent / "migration" / "paddle_migrate" / "mapping" / "tables" / "activations.toml"
    assert shown == tomllib.loads(table.read_text("utf-8"))["rows"][name]


@pages_with("pycon")
def test_python_sessions(page):
    test = doctest.DocTestParser().get_doctest(
        "".join(blocks(page, "pycon")), {}, page.name, None, 0
    )
    assert doctest.DocTestRunner().run(test).failed == 0


@pages_with("sh")
def test_commands(page, tmp_path):
    shutil.copytree(DOCS / "examples", tmp_path, dirs_exist_ok=True)
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
    }
    for line in "".join(blocks(page, "sh")).splitlines():
        needed = re.findall(r"(?:python|install|fuzz)[ =](\d\.[\d.]+)", line)
        if not all(oracles.launcher(named(release)).exists() for release in needed):
            continue
        if "flax_port" in line:  # test_flax_example.py runs it, where JAX is installed.
            continue
        done = subprocess.run(line, shell=True, cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == line.endswith("# exits 1"), (line, done.stderr.decode())
