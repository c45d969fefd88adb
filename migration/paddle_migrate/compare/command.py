"""The order in which ``paddle-migrate compare`` does things."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import inquiry, page, plot, report
from .interpreters import interpreter
from .messages import CannotCompare, say
from .records import Script
from .runs import Runner, Settings
from .verdict import Judge


def _script(side: str, path: str, python: str) -> Script:
    if not Path(path).is_file():
        raise CannotCompare(say("no-script", side=side, path=path))
    if path.endswith(".ipynb"):
        raise CannotCompare(say("notebook", side=side, path=path))
    return Script(side, path, interpreter(python, side))


def run(
    arguments: argparse.Namespace, out: Callable[[str], None], err: Callable[[str], None]
) -> int:
    language, as_json = arguments.language, arguments.format == "json"
    settings = Settings(
        arguments.steps,
        arguments.timeout,
        arguments.passed_on,
        arguments.chdir,
        arguments.scale_clip,
    )
    judge = Judge(arguments.rtol, arguments.steps, arguments.ignore)
    comparison = None
    try:
        old = _script("old", arguments.old, arguments.old_python)
        new = _script("new", arguments.new, arguments.new_python)
        if arguments.plot:
            plot.check(arguments.plot)
        if arguments.html:
            page.check(arguments.html, scripts=(arguments.old, arguments.new))
        with tempfile.TemporaryDirectory(prefix="paddle-migrate-") as folder:
            runner = Runner(settings, Path(folder).absolute())
            comparison = inquiry.compare(runner, judge, old, new, bool(arguments.html))
        if settings.clip_scale != 1:
            comparison.notes.append(say("scaled", scale=settings.clip_scale))
        out((report.as_json if as_json else report.as_text)(comparison, language))
        if arguments.plot:
            plot.save(comparison, arguments.plot)
        if arguments.html:
            page.save(comparison, language, arguments.html)
    except CannotCompare as failure:
        err(report.failure_text(failure, language))
        if as_json and comparison is None:
            out(report.failure_json(failure, language))
        return 2
    return int(comparison.verdict != "agree")
