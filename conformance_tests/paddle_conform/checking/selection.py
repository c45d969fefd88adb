"""Choosing cases by id: to run them, or to list them as known failures."""

import codecs
import difflib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from ..clauses import CLAUSES
from ..errors import CannotRun
from ..judge import Status, Verdict
from ..model import Clause


def matches(pattern: str, case_id: str) -> bool:
    """A case's id, a clause's, or a family such as ``global-norm``. Wildcards are allowed."""
    return any(fnmatchcase(case_id, pattern + tail) for tail in ("", "/*", ".*"))


def check_pattern(pattern: str, where: str = "") -> None:
    ids = [clause.case_id(case) for clause in CLAUSES for case in clause.cases]
    if not any(matches(pattern, case_id) for case_id in ids):
        names = {name for c in CLAUSES for name in (c.id, c.id.partition(".")[0])}
        near = difflib.get_close_matches(pattern, ids if "/" in pattern else names)
        hint = f"; did you mean {near[0]}?" if near else ""
        raise CannotRun(f"{where}no clause or case matches {pattern!r}{hint}")


def selected(patterns: Sequence[str]) -> list[Clause]:
    for pattern in patterns:
        check_pattern(pattern)
    clauses = (
        replace(
            clause,
            cases=[
                case
                for case in clause.cases
                if any(matches(pattern, clause.case_id(case)) for pattern in patterns or ["*"])
            ],
        )
        for clause in CLAUSES
    )
    return [clause for clause in clauses if clause.cases]


@dataclass(frozen=True)
class KnownFailures:
    patterns: Sequence[str] = ()

    @classmethod
    def read(cls, path: Path) -> "KnownFailures":
        """One pattern to a line; ``#`` starts a comment."""
        try:
            data = path.read_bytes()
        except OSError as error:
            raise CannotRun(f"cannot read {path}: {error.strerror}") from None
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        # Ids are ASCII, so a comment may be in any encoding.
        lines = data.decode("utf-16" if wide else "utf-8-sig", errors="replace").splitlines()
        patterns = []
        for number, line in enumerate(lines, 1):
            if pattern := line.partition("#")[0].strip():
                check_pattern(pattern, f"{path}:{number}: ")
                patterns.append(pattern)
        return cls(patterns)

    def covers(self, verdict: Verdict) -> bool:
        """A fault of the harness is never excused."""
        return (
            verdict.status is Status.FAILED
            and verdict.outcome["status"] not in ("fault", "stale")
            and any(matches(pattern, verdict.id) for pattern in self.patterns)
        )

    def now_passing(self, verdicts: Sequence[Verdict]) -> list[str]:
        """The patterns whose cases were all part of this run, and of which none failed."""
        by_id = {verdict.id: verdict for verdict in verdicts}
        passing = []
        for pattern in self.patterns:
            ids = [c.case_id(case) for c in selected([pattern]) for case in c.cases]
            own = [by_id[case_id] for case_id in ids if case_id in by_id]
            failed = any(verdict.status is Status.FAILED for verdict in own)
            if len(own) == len(ids) and any(v.ran for v in own) and not failed:
                passing.append(pattern)
        return passing
