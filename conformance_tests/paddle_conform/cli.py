"""``paddle-conform``: exits 0 when the target conforms, 1 when not, 2 when it could not run."""

import argparse
import sys
from collections.abc import Sequence

from . import equivalence, report
from .clauses import CLAUSES
from .errors import CannotRun
from .judge import Status, judge_all
from .model import REFERENCE, Target
from .recording import RecordedTarget
from .releases import VERSIONS


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="paddle-conform", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("run", help="check the PyTorch reference against every clause")
    parser.parse_args(argv)
    try:
        return _run()
    except CannotRun as error:
        print(f"paddle-conform: {error}", file=sys.stderr)
        return 2


def _reference() -> Target:
    try:
        from .reference import ReferenceTarget
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        raise CannotRun(
            'the reference needs PyTorch. Install the "torch" extra: '
            'pip install "fluidbridge[torch]"'
        ) from None
    return ReferenceTarget()


def _run() -> int:
    targets = [_reference(), *map(RecordedTarget, VERSIONS)]
    columns = {target.name: judge_all(CLAUSES, target) for target in targets}
    print(*report.table(CLAUSES, columns), "", sep="\n")
    failed = [v for verdicts in columns.values() for v in verdicts if v.status is Status.FAILED]
    for verdict in failed:
        print(*report.failure(verdict), "", sep="\n")
    for name, verdicts in columns.items():
        print(report.counts(name if name == REFERENCE else f"{name} (recorded)", verdicts))
    recorded = [columns[version] for version in VERSIONS]
    groups = {
        "in the reference": list(equivalence.pairs(columns[REFERENCE], columns[REFERENCE])),
        "across the recordings": [
            pair for old in recorded for new in recorded for pair in equivalence.pairs(old, new)
        ],
    }
    for label, pairs in groups.items():
        print(report.equivalence(label, pairs))
    unexplained = any(not (p.equal or p.explained) for pairs in groups.values() for p in pairs)
    return 1 if failed or unexplained else 0
