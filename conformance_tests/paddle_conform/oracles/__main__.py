"""``paddle-conform install`` for ``make`` and CI: it can take all releases, or only list them."""

import argparse
import sys
from collections.abc import Sequence

from ..errors import CannotRun
from ..releases import VERSIONS
from . import launcher, why_unavailable
from .command import chosen, set_up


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
    try:
        releases = chosen(options.versions or VERSIONS)
    except CannotRun as error:
        parser.error(str(error))
    status = 0
    for release in releases:
        may_skip = options.if_available and not launcher(release.version).exists()
        if options.list:
            print(release.version)
        elif may_skip and (reason := why_unavailable(release)):
            print(f"Skipped: {reason}")
        elif not set_up(release):
            status = 2
    return status


if __name__ == "__main__":
    sys.exit(main())
