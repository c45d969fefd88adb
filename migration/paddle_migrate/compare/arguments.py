"""The arguments of ``paddle-migrate compare``."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path


def _above_zero(kind: Callable[[str], float], what: str) -> Callable[[str], float]:
    def convert(text: str) -> float:
        try:
            if 0 < (value := kind(text)) < math.inf:
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"{text!r} is not {what} above 0")

    return convert


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s OLD.py NEW.py --old-python CMD --new-python CMD [options] [-- ARGUMENT ...]"
    )
    parser.description = (
        "Run two training scripts, in Paddle or PyTorch, for a few optimizer steps from the same "
        "weights, and report the line where they begin to differ. Files that they write are put "
        "back. Arguments after -- go to both scripts."
    )
    parser.epilog = (
        "Exit status: 0 if the runs agree; 1 if they differ, or the comparison is not meaningful; "
        "2 if it could not be done."
    )
    parser.add_argument("old", metavar="OLD.py", help="the script before the migration or port")
    parser.add_argument("new", metavar="NEW.py", help="the script after it")
    for side in ("old", "new"):
        parser.add_argument(
            f"--{side}-python",
            required=True,
            metavar="CMD",
            help=f"the command that starts the {side} script's Python, which may be several words; "
            "or a release that paddle-conform install has set up, such as 1.8",
        )
    parser.add_argument(
        "--steps",
        type=_above_zero(int, "a whole number"),
        default=5,
        metavar="N",
        help="how many optimizer steps to compare (default: %(default)s)",
    )
    parser.add_argument(
        "--timeout",
        type=_above_zero(float, "a number"),
        default=300,
        metavar="SECONDS",
        help="the time limit of each run (default: %(default)s)",
    )
    parser.add_argument(
        "--rtol",
        type=_above_zero(float, "a number"),
        default=1e-3,
        help="the relative difference that still counts as agreement (default: %(default)s)",
    )
    parser.add_argument(
        "--chdir", action="store_true", help="run each script in its own folder, not in this one"
    )
    parser.add_argument(
        "--scale-clip",
        type=_above_zero(float, "a number"),
        default=1.0,
        metavar="FACTOR",
        help="multiply every clipping threshold in both runs, so that an idle clip is tested",
    )
    parser.add_argument(
        "--ignore",
        choices=("start", "settings", "schedule", "evaluation"),
        action="append",
        default=[],
        help="report a difference of this kind as a note only; may be repeated",
    )
    parser.add_argument(
        "--html", type=Path, metavar="FILE", help="save a page with the verdict, curves and layers"
    )
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="save a plot as .png, .svg, .pdf or .jpg"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
