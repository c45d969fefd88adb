"""The Optax and Flax page. JAX runs in subprocesses, which keeps its threads out of pytest."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1]

pytestmark = pytest.mark.skipif(
    not (
        os.environ.get("FLUIDBRIDGE_REQUIRE_LIBRARIES")
        or (find_spec("flax") and find_spec("optax"))
    ),
    reason='needs `pip install ".[flax]"`',
)


@pytest.fixture
def folder(tmp_path):
    for name in ("flax_port.py", "flax_known_failures.txt"):
        shutil.copy(DOCS / "examples" / name, tmp_path)
    return tmp_path


def run_the_pages_command(folder, *options, exit_status):
    [line] = re.findall(r"^```sh\n(.*)\n```$", (DOCS / "flax.en.md").read_text("utf-8"), re.M)
    done = subprocess.run(
        [*shlex.split(line), *options, "--json", "report.json"],
        cwd=folder,
        env=os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == exit_status, done.stdout + done.stderr
    return json.loads((folder / "report.json").read_text("utf-8"))["results"]


def test_only_the_known_failures_fail(folder):
    results = run_the_pages_command(folder, exit_status=0)

    for name in ("forward", "backward", "running-statistics"):
        statuses = {r["status"] for r in results if r["clause"] == f"sync-batch-norm.{name}"}
        assert statuses == {"conforms"}, name

    known = [r for r in results if r["status"] == "known failure"]
    # An exception here would be a fault of the adapter, hidden by the list.
    assert {r["outcome"]["status"] for r in known} == {"values"}
    on_the_page = re.findall(r"\{clause\}`(.*?)`", (DOCS / "flax.en.md").read_text("utf-8"))
    assert set(on_the_page) == {r["clause"] for r in known}


def test_without_axis_name_the_ranks_are_not_synchronized(folder):
    adapter = folder / "flax_port.py"
    source = adapter.read_text("utf-8")
    assert source.count(', axis_name="ranks"') == 1
    adapter.write_text(source.replace(', axis_name="ranks"', ""), "utf-8")

    results = run_the_pages_command(folder, "--clause", "sync-batch-norm.forward", exit_status=1)

    assert {(r["status"], r["outcome"]["status"]) for r in results} == {("failed", "values")}
