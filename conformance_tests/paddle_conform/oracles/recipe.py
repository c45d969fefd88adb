"""The commands that set up a release. The installer runs them, and the install page prints them."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..releases import Release

_DL_SYM = """\
#include <dlfcn.h>
void *_dl_sym(void *handle, const char *name, void *who) { return dlsym(handle, name); }
"""


@dataclass(frozen=True)
class Step:
    purpose: str
    words: tuple[str, ...]
    stdin: str = ""

    def in_shell(self) -> str:
        return shlex.join(self.words) + (f" <<'END'\n{self.stdin}END" if self.stdin else "")


def from_conda_forge(conda: str, prefix: Path, package: str) -> Step:
    options = ("--yes", "--override-channels", "--channel", "conda-forge")
    # micromamba takes a prefix with no slash for the name of an environment.
    words = (conda, "create", *options, "--prefix", os.path.join(".", prefix), package)
    return Step(f"fetching {package} from conda-forge", words)


def environment(
    folder: Path, release: Release, python: str, requirements: Sequence[str]
) -> list[Step]:
    install = (str(folder / "bin" / "python"), "-m", "pip", "install")
    # 24.0 is the last for Python 3.7. Its own old pip cannot always tell that from a mirror.
    pip = "pip<24.1" if "3.7" in release.pythons else "pip"
    return [
        Step("making a virtual environment", (python, "-m", "venv", "--clear", str(folder))),
        Step("updating pip", (*install, "--upgrade", pip)),
        Step(f"installing {requirements[0]}", (*install, "--prefer-binary", *requirements)),
    ]


def steps(release: Release, folder: Path, python: str, conda: str) -> list[Step]:
    found = environment(folder / "env", release, python, release.requirements)
    if release.needs_dl_sym:
        words = ("cc", "-shared", "-fPIC", "-o", str(folder / "dl_sym.so"), "-x", "c", "-", "-ldl")
        found.append(Step("compiling a stand-in for _dl_sym", words, _DL_SYM))
    if release.libraries:
        found.append(from_conda_forge(conda, folder / "libraries", release.libraries))
    return found


def launcher_text(release: Release, quoted_folder: str) -> str:
    """A script that starts the release's Python, with the variables that it needs on a CPU."""
    settings, searched = "CUDA_VISIBLE_DEVICES=", []
    if release.needs_dl_sym:
        settings += " LD_PRELOAD=dl_sym.so"  # By name: a path would be split at its spaces.
        searched.append("$here")
    if release.libraries:
        searched.append("$here/libraries/lib")
    if searched:
        settings += (
            f' LD_LIBRARY_PATH="{":".join(searched)}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}"'
        )
    return f'#!/bin/sh\nhere={quoted_folder}\n{settings} exec "$here/env/bin/python" "$@"\n'


def by_hand(release: Release) -> str:
    """The whole set-up as shell commands, which make ``paddle-VERSION/python`` where they run."""
    folder = Path(f"paddle-{release.version}")
    commands = steps(release, folder, f"python{release.pythons[0]}", "micromamba")
    script = launcher_text(release, '$(cd "$(dirname "$0")" && pwd)')
    lines = [step.in_shell() for step in commands]
    lines += [f"cat > {folder}/python <<'END'\n{script}END", f"chmod +x {folder}/python"]
    return "\n".join(lines) + "\n"
