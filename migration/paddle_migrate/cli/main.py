"""The ``paddle-migrate`` command."""

import argparse
import difflib
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NoReturn, TextIO

from ..catalog import LANGUAGES, rules
from ..compare.arguments import add_arguments
from ..errors import CannotHandle
from ..releases import LATEST, SOURCES, TARGETS
from . import fix as fixing
from . import report, streams
from .streams import emit
from .words import WORDS


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """A file whose name starts with a hyphen is quoted here."""
        super().error(streams.printable(message))


class _Terminated(KeyboardInterrupt):
    """SIGTERM, which gets the same cleaning up as Ctrl-C."""


def _system_language() -> str:
    setting = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    return "zh" if setting.lower().startswith("zh") else "en"


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="paddle-migrate",
        description="Migrate training scripts from paddle.fluid or Paddle 2.x to a later release. "
        "Only compare runs your code.",
    )
    commands = parser.add_subparsers(dest="command", required=True)
    fix = commands.add_parser(
        "fix",
        help="show the changes as a diff, or write them",
        epilog="Exit status: 0 if nothing remains to write, review or do; 1 if something does; "
        "2 if a file could not be handled, or the run failed.",
    )
    fix.add_argument(
        "paths", nargs="+", metavar="PATH", help="a script, a notebook, a folder, or - for stdin"
    )
    fix.add_argument(
        "--from",
        dest="release",
        choices=SOURCES,
        help="the release that the code ran on (default: inferred from the code)",
    )
    fix.add_argument(
        "--to",
        dest="target",
        choices=TARGETS,
        default=LATEST.name,
        help="the release to move to (default: %(default)s)",
    )
    fix.add_argument(
        "--write", action="store_true", help="change the files; for stdin, print the new code"
    )
    fix.add_argument(
        "--output",
        type=Path,
        metavar="DIR",
        help="write a migrated copy, with data and configs, and leave the source alone",
    )
    fix.add_argument(
        "--entry",
        dest="entries",
        type=Path,
        action="append",
        default=[],
        metavar="SCRIPT",
        help="report only on code that this script can reach; may be repeated",
    )
    fix.add_argument("--report", type=Path, metavar="FILE", help="also save the report to FILE")
    fix.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
    explain = commands.add_parser("explain", help="describe a rule, or list them all")
    explain.add_argument("rule", nargs="?", metavar="RULE")
    compare = commands.add_parser("compare", help="train with both scripts, and compare the steps")
    add_arguments(compare)
    for command in (fix, explain, compare):
        command.add_argument(
            "--language",
            choices=LANGUAGES,
            default=_system_language(),
            help="the language of the messages (default: from the locale)",
        )
    return parser


def _compare(arguments: argparse.Namespace) -> int:
    from ..compare.command import run  # Only now, so that fix starts sooner.

    def show(stream: TextIO, text: str) -> None:
        """It may quote the scripts' own errors."""
        emit(stream, "\n".join(map(streams.printable, text.split("\n"))))

    return run(arguments, partial(show, sys.stdout), partial(show, sys.stderr))


def _explain(name: str | None, language: str) -> int:
    if name is None:
        emit(sys.stdout, "".join(f"{r.id:20}{r.title[language]}\n" for r in rules().values()))
    elif name in rules():
        emit(sys.stdout, report.explanation(rules()[name], language))
    else:
        close = ", ".join(difflib.get_close_matches(name, rules()) or rules())
        words = {"en": "there is no rule {!r}; try {}", "zh": "没有名为 {!r} 的规则，可以试试 {}"}
        streams.say(words[language].format(name, close))
        return 2
    return 0


def _parse(words: list[str]) -> argparse.Namespace:
    """For compare, what follows ``--`` belongs to the scripts, and argparse must not read it."""
    end = words.index("--") if words[:1] == ["compare"] and "--" in words else len(words)
    arguments = _parser().parse_args(words[:end])
    arguments.passed_on = words[end + 1 :]
    return arguments


@contextmanager
def _ending_cleanly() -> Iterator[None]:
    def terminate(*_: object) -> NoReturn:
        raise _Terminated

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parse(list(sys.argv[1:] if argv is None else argv))
    words = WORDS[arguments.language]
    try:
        if arguments.command == "compare":
            return _compare(arguments)
        if arguments.command == "explain":
            return _explain(arguments.rule, arguments.language)
        with _ending_cleanly():
            return fixing.run(arguments)
    except KeyboardInterrupt as interrupt:
        if arguments.command == "fix":
            streams.say(words["interrupted"])
        return 143 if isinstance(interrupt, _Terminated) else 130
    except CannotHandle as error:
        streams.say(getattr(error, arguments.language))
    except MemoryError:
        streams.say(words["memory"])
    except OSError as error:
        streams.say(words["system"].format(error))
    return 2
