"""Run every case on the installed releases and write their recordings (``make record``)."""

import sys
from pathlib import Path

from . import oracles
from .clauses import CLAUSES
from .errors import CannotRun
from .live import LiveTarget
from .recording import FOLDER, Recording, path_of
from .releases import VERSIONS


def record(target: LiveTarget) -> Recording:
    entries = {
        clause.case_id(case): {"request": case.digest, "outcome": target.outcome(case)}
        for clause in CLAUSES
        for case in clause.cases
    }
    return Recording(target.name, target.device, target.provenance, entries)


def main(folder: Path = FOLDER) -> int:
    try:
        for version in VERSIONS:
            with LiveTarget([str(oracles.launcher(version))]) as target:
                recording = record(target)
            path = path_of(recording.release, recording.device, folder)
            recording.write(path)
            print(f"Recorded {len(recording.entries)} cases in {path}")
    except CannotRun as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
