"""Install the real Paddle releases, each in its own environment (``paddle-conform install``)."""

import os
import platform
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import CannotRun
from ..releases import Release
from . import recipe

_CONDAS = ("micromamba", "mamba", "conda")


def cache_folder() -> Path:
    if chosen := os.environ.get("FLUIDBRIDGE_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fluidbridge"


def launcher(version: str) -> Path:
    """The script that starts a release's Python. It exists only once the install is whole."""
    return cache_folder() / f"paddle-{version}" / "python"


def why_unavailable(release: Release) -> str | None:
    """Why this machine cannot install the release, or None if it can."""
    here = f"{sys.platform}-{platform.machine()}"
    if here not in release.platforms:
        return f"Paddle {release.version} has no usable wheel for {here}; use Linux x86-64"
    if _find_python(release) is None and _find_conda() is None:
        return (
            f"Paddle {release.version} needs Python {' or '.join(release.pythons)}: "
            "put one on the PATH, or install pyenv or micromamba"
        )
    if release.libraries and _find_conda() is None:
        return (
            f"Paddle {release.version} needs conda-forge's {release.libraries}: install micromamba"
        )
    if release.needs_dl_sym and shutil.which("cc") is None:
        return f"Paddle {release.version} needs a C compiler to be set up: install gcc or clang"
    return None


def make_environment(folder: Path, release: Release, requirements: Sequence[str]) -> Path:
    """A new environment on the Python that a release needs. Returns its interpreter."""
    for step in recipe.environment(folder, release, _python_for(release), requirements):
        _run(step)
    return folder / "bin" / "python"


def install(release: Release) -> None:
    finished = launcher(release.version)
    folder = finished.parent
    for step in recipe.steps(release, folder, _python_for(release), str(_find_conda())):
        _run(step)
    draft = finished.with_suffix(".draft")
    draft.write_text(recipe.launcher_text(release, shlex.quote(str(folder))))
    draft.chmod(0o755)
    # A file, because 1.6 and 1.7 read Python's -c as a flag of their own.
    (folder / "check.py").write_text("import paddle\n")
    _run(recipe.Step("checking that Paddle loads", (str(draft), str(folder / "check.py"))))
    draft.replace(finished)


def _candidates(wanted: str) -> Iterator[str]:
    yield sys.executable
    if on_path := shutil.which(f"python{wanted}"):
        yield on_path
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    yield from map(str, sorted(pyenv.glob(f"versions/{wanted}.*/bin/python")))
    yield from map(str, cache_folder().glob(f"python-{wanted}/bin/python"))


def _find_python(release: Release) -> str | None:
    for wanted in release.pythons:
        for candidate in _candidates(wanted):
            # Ask it: a pyenv shim is on the PATH even when its version is not selected.
            said = subprocess.run([candidate, "-V"], capture_output=True, text=True, check=False)
            if said.stdout.startswith(f"Python {wanted}."):
                return candidate
    return None


def _find_conda() -> str | None:
    return next(filter(None, map(shutil.which, _CONDAS)), None)


def _python_for(release: Release) -> str:
    """An interpreter that the release has a wheel for, from conda-forge if the machine has none."""
    if reason := why_unavailable(release):
        raise CannotRun(reason)
    if found := _find_python(release):
        return found
    wanted = release.pythons[0]
    prefix = cache_folder() / f"python-{wanted}"
    _run(recipe.from_conda_forge(str(_find_conda()), prefix, f"python={wanted}"))
    return str(prefix / "bin" / "python")


def _run(step: recipe.Step) -> None:
    print(f"  {step.purpose}", file=sys.stderr, flush=True)
    try:
        done = subprocess.run(
            step.words, input=step.stdin, capture_output=True, text=True, check=False
        )
    except OSError as error:
        raise CannotRun(f"cannot start {step.words[0]}: {error.strerror}") from error
    if done.returncode:
        raise CannotRun(f"{shlex.join(step.words)} failed:\n{(done.stdout + done.stderr)[-3000:]}")
