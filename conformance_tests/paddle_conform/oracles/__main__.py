"""Install real Paddle releases, each in its own environment."""

import argparse
import sys
from collections.abc import Sequence

from ..errors import CannotRun
from ..releases import RELEASES, VERSIONS, named
from . import install, launcher, why_unavailable


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m paddle_conform.oracles", description=__doc__)
    parser.add_argument(
        "versions",
        nargs="*",
        metavar="VERSION",
        help="a version or a series; default: all, which take about 20 GB",
    )
    parser.add_argument(
        "--if-available", action="store_true", help="pass over what this platform cannot run"
    )
    parser.add_argument(
        "--list", action="store_true", help="print the versions, and install nothing"
    )
    options = parser.parse_args(argv)
    if unknown := [name for name in options.versions if named(name) is None]:
        parser.error(f"unknown release {unknown[0]!r}; choose from {', '.join(VERSIONS)}")
    chosen = set(map(named, options.versions or VERSIONS))
    status = 0
    for release in (release for release in RELEASES if release.version in chosen):
        if options.list:
            print(release.version)
            continue
        try:
            if not launcher(release.version).exists():
                if options.if_available and (reason := why_unavailable(release)):
                    print(f"Skipped: {reason}")
                    continue
                print(f"Installing Paddle {release.version} ...", file=sys.stderr)
                install(release)
            print(f"Paddle {release.version}: {launcher(release.version)}", flush=True)
        except CannotRun as error:
            print(f"Paddle {release.version} was not installed: {error}", file=sys.stderr)
            status = 2
    return status


if __name__ == "__main__":
    sys.exit(main())
