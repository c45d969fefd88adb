"""The order in which ``paddle-migrate compare`` does things."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import plot, report
from .interpreters import interpreter
from .messages import CannotCompare, say
from .pairing import pair
from .runs import Script, Settings, observe
from .verdict import Comparison, judge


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
