"""Install the real Paddle releases, each in its own environment (``make oracles``)."""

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

_DL_SYM = """\
#include <dlfcn.h>
void *_dl_sym(void *handle, const char *name, void *who) { return dlsym(handle, name); }
"""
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
        return f"Paddle {release.version} has no usable wheel for {here}"
    if _find_python(release) is None and _find_conda() is None:
        return (
            f"Paddle {release.version} needs Python {' or '.join(release.pythons)}: "
            "put one on the PATH, or install pyenv or micromamba"
        )
    if release.libraries and _find_conda() is None:
        return (
            f"Paddle {release.version} needs conda-forge's {release.libraries}: install micromamba"
        )
    return None


def make_environment(folder: Path, release: Release, requirements: Sequence[str]) -> Path:
    """A new environment on the Python that a release needs. Returns its interpreter."""
    if reason := why_unavailable(release):
        raise CannotRun(reason)
    python = folder / "bin" / "python"
    _run(_find_python(release) or _conda_python(release), "-m", "venv", "--clear", folder)
    # 24.0 is the last for Python 3.7. Its own old pip cannot always tell that from a mirror.
    pip = "pip<24.1" if "3.7" in release.pythons else "pip"
    _run(python, "-m", "pip", "install", "--quiet", "--upgrade", pip)
    _run(python, "-m", "pip", "install", "--quiet", "--prefer-binary", *requirements)
    return python


def install(release: Release) -> None:
    finished = launcher(release.version)
    folder = finished.parent
    python = make_environment(folder / "env", release, release.requirements)
    settings = "CUDA_VISIBLE_DEVICES="
    if release.needs_dl_sym:
        (folder / "dl_sym.c").write_text(_DL_SYM)
        _run("cc", "-shared", "-fPIC", "-o", folder / "dl_sym.so", folder / "dl_sym.c", "-ldl")
        settings += f" LD_PRELOAD={shlex.quote(str(folder / 'dl_sym.so'))}"
    if release.libraries:
        _conda_create(folder / "libraries", release.libraries)
        own = shlex.quote(str(folder / "libraries" / "lib"))
        settings += f' LD_LIBRARY_PATH={own}"${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}"'
    draft = finished.with_suffix(".draft")
    draft.write_text(f'#!/bin/sh\n{settings} exec {shlex.quote(str(python))} "$@"\n')
    draft.chmod(0o755)
    # A file, because 1.6 and 1.7 read Python's -c as a flag of their own.
    (folder / "check.py").write_text("import paddle\n")
    _run(draft, folder / "check.py")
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


def _conda_python(release: Release) -> Path:
    wanted = release.pythons[0]
    prefix = cache_folder() / f"python-{wanted}"
    _conda_create(prefix, f"python={wanted}")
    return prefix / "bin" / "python"


def _conda_create(prefix: Path, package: str) -> None:
    options = ("--yes", "--quiet", "--override-channels", "--channel", "conda-forge")
    _run(str(_find_conda()), "create", *options, "--prefix", prefix, package)


def _run(*command: str | Path) -> None:
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, capture_output=True, text=True, check=False)
    except OSError as error:
        raise CannotRun(f"cannot start {words[0]}: {error.strerror}") from error
    if done.returncode:
        raise CannotRun(f"{shlex.join(words)} failed:\n{(done.stdout + done.stderr)[-3000:]}")
