"""The arguments of ``paddle-migrate compare``, and the order in which it does things."""

import argparse
import math
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import plot, report
from .messages import CannotCompare, say
from .pairing import pair
from .process import interpreter
from .runs import Script, Settings, observe
from .verdict import Comparison, judge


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
        "Run a training script and its migration for a few optimizer steps, from the same "
        "weights, and report where they part. Arguments after -- go to both scripts."
    )
    parser.epilog = (
        "Exit status: 0 if the runs agree; 1 if they part, or the comparison is not meaningful; "
        "2 if it could not be done."
    )
    parser.add_argument("old", metavar="OLD.py", help="the script before migration")
    parser.add_argument("new", metavar="NEW.py", help="the script after migration")
    for side in ("old", "new"):
        parser.add_argument(
            f"--{side}-python",
            required=True,
            metavar="CMD",
            help=f"the command that starts Python with the {side} Paddle; it may be several words",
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
        "--plot", type=Path, metavar="FILE", help="save a plot as .png, .svg, .pdf or .jpg"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")


def _script(side: str, path: str, python: str) -> Script:
    if not Path(path).is_file():
        raise CannotCompare(say("no-script", side=side, path=path))
    if path.endswith(".ipynb"):
        raise CannotCompare(say("notebook", side=side, path=path))
    return Script(side, path, interpreter(python, side))


def _compare(old_script: Script, new_script: Script, settings: Settings, rtol: float) -> Comparison:
    with tempfile.TemporaryDirectory(prefix="paddle-migrate-") as name:
        folder = Path(name).absolute()
        old = observe(old_script, settings, folder)
        new = observe(new_script, settings, folder, old)
        pairing = pair(old, new)
        # The probe had to pair each weight as it appeared. With both models known, it may be wrong.
        if any(weight.source != pairing.pairs.get(i) for i, weight in new.weights.items()):
            new = observe(new_script, settings, folder, old, pairing.pairs)
    return judge(old, new, pairing, rtol, settings.steps)


def run(
    arguments: argparse.Namespace, out: Callable[[str], None], err: Callable[[str], None]
) -> int:
    language, as_json = arguments.language, arguments.format == "json"
    settings = Settings(arguments.steps, arguments.timeout, arguments.passed_on, arguments.chdir)
    comparison = None
    try:
        old = _script("old", arguments.old, arguments.old_python)
        new = _script("new", arguments.new, arguments.new_python)
        if arguments.plot:
            plot.check(arguments.plot)
        comparison = _compare(old, new, settings, arguments.rtol)
        out((report.as_json if as_json else report.as_text)(comparison, language))
        if arguments.plot:
            plot.save(comparison, arguments.plot)
    except CannotCompare as failure:
        err(report.failure_text(failure, language))
        if as_json and comparison is None:
            out(report.failure_json(failure, language))
        return 2
    return int(comparison.verdict != "agree")
