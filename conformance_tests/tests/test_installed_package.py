"""The wheel, unpacked outside the checkout."""

import re
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder / "site")
    return folder / "site"


NO_TORCH = "sys.modules['torch'] = None; "
# As without the extra `fast`. In a new folder, Numba would compile all its loops again.
NO_NUMBA = "sys.modules['numba'] = None; "


def run_from(folder, prelude="", words=("run",)):
    # -S skips the .pth file of the editable install, so only the wheel can be found.
    code = (
        f"import runpy, sys; sys.path.append({sysconfig.get_path('purelib')!r}); {prelude}"
        "runpy.run_module('paddle_conform', run_name='__main__')"
    )
    command = [sys.executable, "-S", "-c", code, *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_the_wheel_runs_the_suite(unpacked):
    some = ("global-norm", "sync-batch-norm.large-mean")
    done = run_from(unpacked, NO_NUMBA, ["run", *(f"--clause={name}" for name in some)])
    assert done.returncode == 0, done.stderr
    assert "global-norm.joint-scale" in done.stdout
    assert re.search(r"sync-batch-norm.large-mean +1 of 1 +ok", done.stdout)
    assert "1.7.2 (recorded)" in done.stdout


def test_the_wheel_has_every_module_of_the_reference(unpacked):
    ours, packed = (
        {path.relative_to(folder) for path in folder.glob("paddle_ref/**/*.py")}
        for folder in (ROOT / "reference_impl", unpacked)
    )
    assert Path("paddle_ref/_clipping/kernels.py") in packed
    assert packed == ours


def test_without_torch_it_says_what_to_install(unpacked):
    done = run_from(unpacked, NO_TORCH)
    assert done.returncode == 2
    assert "pip install torch" in done.stderr
    assert "Traceback" not in done.stderr


def test_diff_needs_no_torch(unpacked):
    done = run_from(unpacked, NO_TORCH, ["diff", "2.0.0", "pytorch"])
    assert done.returncode == 0, done.stderr
    assert "adds 1e-6 to the norm" in done.stdout
