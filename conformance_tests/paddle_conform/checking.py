"""``paddle-conform run``."""

import contextlib
import shlex
from argparse import Namespace
from collections.abc import Mapping, Sequence

from . import equivalence, progress, report, report_files, targets
from .errors import CannotRun
from .files import replace_file
from .judge import Status, Verdict, judge, judge_all
from .model import REFERENCE
from .recording import RecordedTarget
from .releases import VERSIONS
from .selection import KnownFailures, selected


def run(options: Namespace) -> int:
    clauses = selected(options.clause)
    known = (
        KnownFailures.read(options.known_failures) if options.known_failures else KnownFailures()
    )
    with contextlib.ExitStack() as stack:
        if options.python is None and options.adapter is None:
            target = targets.reference(options.device)
        else:
            started = targets.live(options.python, options.adapter, options.device, options.timeout)
            target = stack.enter_context(started)
        cases = [(clause, case) for clause in clauses for case in clause.cases]
        verdicts = [
            judge(clause, case, target.identity, target.outcome(case))
            for clause, case in progress.shown(cases, target.identity.name)
        ]
    identity = target.identity
    columns = {identity.name: verdicts}
    if identity.held_to == REFERENCE:
        columns |= {version: judge_all(clauses, RecordedTarget(version)) for version in VERSIONS}
    elif all(verdict.status is Status.ABSENT for verdict in verdicts):
        raise CannotRun(f"nothing was checked: {identity.name} has none of the selected APIs")

    if identity.held_to not in (None, identity.name):
        print(f"Paddle {identity.name} has no recording; the notes of {identity.held_to} apply.\n")
    print(*report.table(clauses, columns, known), "", sep="\n")
    rerun = _rerun_command(options)
    failed = [v for column in columns.values() for v in column if v.status is Status.FAILED]
    failed = [verdict for verdict in failed if not known.covers(verdict)]
    for verdict in failed:
        print(*report.failure(verdict, rerun), "", sep="\n")
    for pattern in (now_passing := known.now_passing(verdicts)):
        print(f"NOW PASSING {pattern}: remove it from {options.known_failures}")
    for name, column in columns.items():
        print(report.counts(name if column is verdicts else f"{name} (recorded)", column, known))
    agree = identity.held_to != REFERENCE or _legacy_equals_new(columns, known)

    passed = agree and not failed and not now_passing
    if options.json:
        about = {"name": identity.name, "held_to": identity.held_to, "device": options.device}
        replace_file(options.json, report_files.as_json(about, verdicts, known, passed))
    if options.junit:
        replace_file(options.junit, report_files.as_junit(identity.name, verdicts, known, rerun))
    return 0 if passed else 1


def _rerun_command(options: Namespace) -> str:
    words = ["paddle-conform", "run"]
    for flag in ("python", "adapter", "device"):
        if (value := getattr(options, flag)) not in (None, "cpu"):
            words += [f"--{flag}", value]
    return shlex.join(words)


def _legacy_equals_new(columns: Mapping[str, Sequence[Verdict]], known: KnownFailures) -> bool:
    own = [verdict for verdict in columns[REFERENCE] if not known.covers(verdict)]
    recorded = [columns[version] for version in VERSIONS]
    groups = {
        "in the reference": list(equivalence.pairs(own, own)),
        "across the recordings": [
            pair for old in recorded for new in recorded for pair in equivalence.pairs(old, new)
        ],
    }
    for label, pairs in groups.items():
        if pairs:
            print(report.equivalence(label, pairs))
    return all(pair.equal or pair.explained for pairs in groups.values() for pair in pairs)
