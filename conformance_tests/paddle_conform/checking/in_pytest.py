"""The cases as tests in somebody's own pytest run."""

import atexit
import functools
import inspect
import os
import sys
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ..errors import CannotRun
from ..judge import Status, judge
from ..model import Case, Clause
from ..reports import summary
from ..targets import choosing
from ..targets.adapter import AdapterTarget, request_for
from ..targets.in_process import InProcess
from ..targets.process import Command, Worker
from ..worker.adapter_calls import AdapterCalls
from ..worker.outcomes import NotAsked
from .selection import KnownFailures, check_pattern, matches, selected


def parametrize_with_cases(
    adapter: object,
    *,
    clauses: str | Iterable[str] = (),
    like: str | None = None,
    known_failures: str | Iterable[str] | os.PathLike[str] = (),
    device: str = "cpu",
    timeout: float = 60.0,
) -> Any:
    """A pytest decorator that gives a test the argument ``check``, once for each case.

    ``check()`` fails the test if the adapter does not conform, and skips it if the adapter lacks
    the method. ``adapter`` is an object or a class, which runs in this process, or the string
    ``"module:object"``, which runs in another, under ``timeout``. The other arguments are those of
    ``paddle-conform run``; ``known_failures`` takes ids, or the path of a file of them.
    """
    import pytest

    release = None if like is None else choosing.recorded_name(str(like))
    if isinstance(known_failures, os.PathLike) or (
        isinstance(known_failures, str) and Path(known_failures).is_file()
    ):
        known = list(KnownFailures.read(Path(known_failures)).patterns)
    else:
        for pattern in (known := _listed(known_failures)):
            check_pattern(pattern)

    @functools.cache
    def target() -> AdapterTarget | CannotRun:
        """At the first check, so that collecting starts nothing. A failure is kept too."""
        try:
            return _started(adapter, release, device, timeout)
        except CannotRun as error:
            return error

    tests = []
    for clause in selected(_listed(clauses)):
        for case in clause.cases:
            try:
                request_for(case, release)
            except NotAsked:
                continue
            case_id = clause.case_id(case)
            marks = []
            if any(matches(pattern, case_id) for pattern in known):
                # A pattern may cover cases that pass. A case's own id may not.
                strict = case_id in known
                marks = [pytest.mark.xfail(reason="known", raises=AssertionError, strict=strict)]
            # pytest's -k cannot take an @.
            check = functools.partial(_check, target, clause, case)
            tests.append(pytest.param(check, id=case_id.replace("@", "-"), marks=marks))
    if not tests:
        raise CannotRun("none of the selected cases applies to an adapter")
    return pytest.mark.parametrize("check", tests)


def _listed(patterns: str | Iterable[str]) -> list[str]:
    return [patterns] if isinstance(patterns, str) else list(patterns)


def _started(adapter: object, like: str | None, device: str, timeout: float) -> AdapterTarget:
    if isinstance(adapter, str):
        command = Command.here(choosing.checked_spec(adapter), device, timeout)
        target = AdapterTarget(Worker(command), command, like)
    else:
        command = Command.here(_spec(adapter), device, timeout)
        target = AdapterTarget(InProcess(AdapterCalls(adapter, device)), command, like)
    atexit.register(target.close)
    for warning in target.warnings:
        warnings.warn(warning, stacklevel=5)
    if not target.methods:
        raise CannotRun(f"{target.identity.name} has none of an adapter's methods")
    return target


def _spec(adapter: object) -> str:
    """How the processes of other ranks find it; nothing if they cannot."""
    if not inspect.isclass(adapter):
        return ""
    module = sys.modules.get(adapter.__module__)
    is_global = getattr(module, adapter.__name__, None) is adapter
    return f"{adapter.__module__}:{adapter.__name__}" if is_global else ""


def _check(start: Callable[[], AdapterTarget | CannotRun], clause: Clause, case: Case) -> None:
    import pytest

    __tracebackhide__ = True
    if isinstance(target := start(), CannotRun):
        raise CannotRun(*target.args)
    verdict = judge(clause, case, target.identity, target.outcome(case))
    if verdict.outcome["status"] == "fault":  # Not an AssertionError, so it is never excused.
        raise CannotRun(verdict.problem)
    if verdict.status is Status.FAILED:
        raise AssertionError("\n".join(summary.failure(verdict, rerun="")))
    if not verdict.ran:
        pytest.skip(f"{verdict.status.value}: {verdict.outcome['reason']}")
