"""Checks gradient clipping and batch norm against what real Paddle releases do.

Exit status: 0 when all is well, 1 for findings, 2 when the job could not be done.
"""

import argparse
import io
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from .checking import run as checking
from .errors import CannotRun
from .fuzzing import campaign
from .oracles import command as installing
from .recording import recorder
from .reports import diff as changes

_PYTHON = "a command that starts a Python with Paddle, or a release from `paddle-conform install`"


def main(argv: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = int(options.command(options))
        sys.stdout.flush()
        return status
    except CannotRun as error:
        print(f"paddle-conform: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("paddle-conform: interrupted", file=sys.stderr)
    except BrokenPipeError:  # Piped into head, say. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 2


def _at_least(lowest: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if int(text) < lowest:
            raise argparse.ArgumentTypeError(f"must be at least {lowest}")
        return int(text)

    return whole_number


def _parser() -> argparse.ArgumentParser:
    patient = argparse.ArgumentParser(add_help=False)
    patient.add_argument(
        "--timeout",
        type=_at_least(1),
        default=60,
        metavar="SECONDS",
        help="how long one case may take (default: 60)",
    )
    target = argparse.ArgumentParser(add_help=False, parents=[patient])
    target.add_argument("--python", metavar="CMD", help=_PYTHON)
    target.add_argument(
        "--adapter",
        metavar="MODULE:OBJECT",
        help="any implementation; runs under --python if given",
    )
    target.add_argument("--device", default="cpu", help="cpu (the default), gpu, or another's name")

    parser = argparse.ArgumentParser(prog="paddle-conform", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    install = commands.add_parser(
        "install", help="set up a real Paddle release", description=installing.__doc__
    )
    install.add_argument("releases", nargs="+", metavar="RELEASE", help="a number, such as 1.8")
    install.add_argument(
        "--dry-run", action="store_true", help="install nothing; print the commands to run by hand"
    )
    install.set_defaults(command=installing.run)

    run = commands.add_parser(
        "run", parents=[target], help="check a target (default: the PyTorch reference)"
    )
    run.add_argument(
        "--clause",
        "--case",
        action="append",
        default=[],
        metavar="ID",
        help="only this clause, case or family; takes wildcards, and may be repeated",
    )
    run.add_argument(
        "--like", metavar="RELEASE", help="hold the adapter to what that release does, bugs and all"
    )
    run.add_argument("--known-failures", type=Path, metavar="FILE", help="ids, one to a line")
    run.add_argument("--json", type=Path, metavar="FILE", help="write a JSON report")
    run.add_argument("--junit", type=Path, metavar="FILE", help="write a JUnit XML report")
    run.set_defaults(command=checking.run)

    record = commands.add_parser("record", parents=[target], help="store what a target does")
    record.add_argument(
        "--output", type=Path, metavar="PATH", help="a file or folder (default: the suite's own)"
    )
    record.add_argument(
        "--check", action="store_true", help="write nothing; exit 1 if a fresh run differs"
    )
    record.set_defaults(command=recorder.run)

    diff = commands.add_parser("diff", help="list what changes between two recorded targets")
    for side in ("first", "second"):
        diff.add_argument(side, help="a version, pytorch, reference, or a recording's file")
    diff.add_argument("--language", "--lang", choices=("en", "zh"), default="en")
    diff.set_defaults(command=changes.run)

    fuzz = commands.add_parser("fuzz", parents=[patient], help="compare two targets at random")
    for side in ("first", "second"):
        fuzz.add_argument(side, help=f"reference, an adapter's MODULE:OBJECT, or {_PYTHON}")
    fuzz.add_argument("--python", metavar="CMD", help="the Python that adapters run under")
    fuzz.add_argument("--like", metavar="RELEASE", help="whose notes explain an adapter's answers")
    fuzz.add_argument("--cases", type=_at_least(1), default=1000, help="default: 1000")
    fuzz.add_argument("--seed", type=_at_least(0), default=0, help="default: 0")
    fuzz.set_defaults(command=campaign.run)
    return parser
