"""``paddle-conform run``."""

import shlex
from argparse import Namespace
from collections.abc import Iterable, Sequence

from ..errors import CannotRun
from ..judge import Status, Verdict, judge, judge_all
from ..model import REFERENCE, Identity
from ..releases import VERSIONS
from ..replacing import replace_file
from ..reports import progress, report_files, summary
from ..targets import choosing
from ..targets.recorded import RecordedTarget
from . import equivalence
from .selection import KnownFailures, selected


def run(options: Namespace) -> int:
    clauses = selected(options.clause)
    known = (
        KnownFailures.read(options.known_failures) if options.known_failures else KnownFailures()
    )
    given = options.python, options.adapter, options.device, options.timeout, options.like
    with choosing.live(*given) as target:
        identity = target.identity
        cases = [(clause, case) for clause in clauses for case in clause.cases]
        verdicts = [
            judge(clause, case, identity, target.outcome(case))
            for clause, case in progress.shown(cases, identity.name)
        ]
    recorded = {}
    if identity.held_to == REFERENCE:
        recorded = {version: judge_all(clauses, RecordedTarget.of(version)) for version in VERSIONS}
    elif all(verdict.status in (Status.ABSENT, Status.NOT_ASKED) for verdict in verdicts):
        absent = [verdict for verdict in verdicts if verdict.status is Status.ABSENT]
        reasons = list(dict.fromkeys(verdict.outcome["reason"] for verdict in absent or verdicts))
        raise CannotRun(f"nothing was checked on {identity.name}: {'; '.join(reasons[:3])}")

    if line := _held_to(identity, options):
        print(line, end="\n\n")
    print(*summary.table(verdicts, recorded, known), "", sep="\n")
    rerun = _rerun_command(options)
    everything = [v for column in (verdicts, *recorded.values()) for v in column]
    failed = [v for v in everything if v.status is Status.FAILED and not known.covers(v)]
    for verdict in failed:
        print(*summary.failure(verdict, rerun), "", sep="\n")
    for pattern in (now_passing := known.now_passing(verdicts)):
        print(f"NOW PASSING {pattern}: remove it from {options.known_failures}")
    for line in summary.lacking(verdicts) if options.adapter else ():
        print(line)
    print(summary.counts(identity.name, verdicts, known))
    for version, column in recorded.items():
        print(summary.counts(f"{version} (recorded)", column, known))
    own = [verdict for verdict in verdicts if not known.covers(verdict)]
    agree = not recorded or _legacy_equals_new(own, recorded.values())

    passed = agree and not failed and not now_passing
    if options.json:
        about = {"name": identity.name, "held_to": identity.held_to, "device": options.device}
        replace_file(options.json, report_files.as_json(about, verdicts, known, passed))
    if options.junit:
        replace_file(options.junit, report_files.as_junit(identity.name, verdicts, known, rerun))
    return 0 if passed else 1


def _held_to(identity: Identity, options: Namespace) -> str | None:
    if options.like:
        return f"{identity.name} is checked against what {identity.held_to} does."
    if identity.held_to in (None, identity.name):
        return None
    others = " or ".join(filter(None, (identity.held_to, identity.or_else)))
    return f"Paddle {identity.name} has no recording, so it may behave as {others} does."


def _rerun_command(options: Namespace) -> str:
    words = ["paddle-conform", "run"]
    for flag in ("python", "adapter", "like", "device"):
        if (value := getattr(options, flag)) not in (None, "cpu"):
            words += [f"--{flag}", value]
    return shlex.join(words)


def _legacy_equals_new(own: Sequence[Verdict], recorded: Iterable[Sequence[Verdict]]) -> bool:
    everyone = [verdict for column in recorded for verdict in column]
    groups = {
        "in the reference": list(equivalence.pairs(own, own)),
        "across the recordings": list(equivalence.pairs(everyone, everyone)),
    }
    for label, pairs in groups.items():
        if pairs:
            print(summary.equivalence(label, pairs))
    return all(pair.equal or pair.explained for pairs in groups.values() for pair in pairs)
