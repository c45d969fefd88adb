"""Sets up real Paddle releases, each in its own environment, and prints how to start them.

They go into ~/.cache/fluidbridge, or the folder that FLUIDBRIDGE_CACHE names.
"""

import argparse
import shlex
import sys
from collections.abc import Iterable

from ..errors import CannotRun
from ..releases import RELEASES, VERSIONS, Release, named, short
from . import install, launcher, recipe


def chosen(names: Iterable[str]) -> list[Release]:
    """The releases with these versions or series, oldest first."""
    versions = set()
    for name in names:
        if (version := named(name)) is None:
            if sibling := named(name.rpartition(".")[0]):
                raise CannotRun(f"there is no recipe for {name}; {sibling} is of the same series")
            raise CannotRun(f"unknown release {name!r}; choose from {', '.join(VERSIONS)}")
        versions.add(version)
    return [release for release in RELEASES if release.version in versions]


def set_up(release: Release) -> bool:
    """Install the release unless it is there already. Prints where it is, or why it is not."""
    try:
        if not launcher(release.version).exists():
            print(f"Installing Paddle {release.version} ...", file=sys.stderr)
            install(release)
    except (CannotRun, OSError) as error:
        print(f"Paddle {release.version} was not installed: {error}", file=sys.stderr)
        return False
    print(f"Paddle {release.version}: {launcher(release.version)}", flush=True)
    return True


def _how_to_start(release: Release) -> str:
    python, number = shlex.quote(str(launcher(release.version))), short(release.version)
    return (
        f"  Run a script:   {python} train.py\n"
        f"  Add a package:  {python} -m pip install NAME\n"
        f"  Give {number} to --old-python or --new-python of `paddle-migrate compare`, "
        "or to --python of `paddle-conform`."
    )


def run(options: argparse.Namespace) -> int:
    status = 0
    for release in chosen(options.releases):
        if options.dry_run:
            print(recipe.by_hand(release), end="")
        elif set_up(release):
            print(_how_to_start(release), flush=True)
        else:
            status = 2
    return status
