"""Migrates one text under its plan: runs the rules, and puts their changes together."""

import gc
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from . import exports, remains, stamp
from .analysis import units
from .errors import CannotHandle, fault
from .findings import Finding, Kind
from .helpers import Helper
from .job import Changes
from .module import Module
from .project.index import CONCERNS_US
from .project.plan import Plan, lone_plan
from .releases import LATEST, SOURCES, TARGETS, Release
from .rules import RULES
from .text import layout, wrapping
from .text.editor import Editor
from .text.patch import Trace
from .text.source import Source
from .tidy import tidy

Mask = Callable[[str], str]


@dataclass(frozen=True)
class Migration:
    text: str
    findings: tuple[Finding, ...]


class Outcome(NamedTuple):
    text: str
    findings: list[tuple[Finding, tuple[str, int]]]
    """Each with its unit and the conditions before it, as ``units.of_finding`` gives them."""
    trace: Trace
    helpers: tuple[Helper, ...] = ()
    """Those that the project's module of helpers must have for this file."""
    is_taken_as_current: bool = False


def migrate(
    text: str, release: str | None = None, target: str = LATEST.name, *, mask: Mask = str
) -> Migration:
    """Migrate Python source from a ``release``, inferred if None, to a ``target``.

    ``mask`` blanks out what is not Python, such as a notebook's magics, keeping the length.
    Raises CannotHandle if the text does not parse.
    """
    if release not in (None, *SOURCES) or target not in TARGETS:
        raise ValueError(
            f"cannot migrate from {release!r} to {target!r}: the release must be None or one of "
            f"{', '.join(SOURCES)}, and the target one of {', '.join(TARGETS)}"
        )
    if release and SOURCES[release] > TARGETS[target]:
        raise ValueError(f"cannot migrate from {release} back to {target}")
    outcome = planned(text, lone_plan(release), TARGETS[target], mask)
    return Migration(outcome.text, tuple(finding for finding, _ in outcome.findings))


@contextmanager
def without_collection() -> Iterator[None]:
    """Collecting garbage would search a long file's nodes over and over."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@without_collection()
def planned(text: str, plan: Plan, target: Release, mask: Mask = str) -> Outcome:
    given = Source(text, mask(text))
    if not plan.runs_with_old_code and not CONCERNS_US.search(text):
        return Outcome(text, [], Trace())
    module = Module(given, plan, target)
    if module.releases[0] > target and (module.signs.stamp or module.signs.has_fluid):
        needed = module.releases[0].name
        raise CannotHandle(
            f"it needs Paddle {needed} or later, and cannot be migrated back to {target.name}",
            f"它需要 Paddle {needed} 或更高版本，无法迁回 {target.name}",
        )
    outcome = _migrated(module, mask)
    if _needs_stamp(module, outcome, mask):
        outcome.trace.append(stamp.write(_reparse(outcome.text, mask), target))
        return outcome._replace(text=outcome.trace[-1].text)
    return outcome


def _needs_stamp(module: Module, outcome: Outcome, mask: Mask) -> bool:
    """Whether a later run must know what this one did: to go on from here, or not to repeat it."""
    has_changed = outcome.text != module.source.text
    if module.signs.stamp or not module.is_1x:
        return bool(module.signs.stamp) or (module.is_2x and has_changed)
    if module.target is LATEST or (module.signs.has_fluid and not has_changed):
        return False
    furthest = _migrated(Module(module.source, module.plan, LATEST), mask)
    return furthest.text != outcome.text or not _doubts(furthest) <= _doubts(outcome)


def _doubts(outcome: Outcome) -> set[str]:
    return {finding.key for finding, _ in outcome.findings if finding.kind != Kind.REWRITTEN}


def _migrated(module: Module, mask: Mask) -> Outcome:
    given, plan, target, trace = module.source, module.plan, module.target, Trace()
    text = given.text
    if module.names.exported:
        trace.append(exports.as_variables(given, module.names))
        module = Module(_reparse(trace[-1].text, mask), plan, target)
    # Where two rules wrap one expression, the family later in the alphabet goes outside.
    changes = [fix(module) for fix in sorted(RULES, key=lambda fix: fix.__module__, reverse=True)]
    noted = [
        (
            key,
            fields,
            trace.backward(module.source.start(node)),
            units.of_finding(module.source, node),
        )
        for change in changes
        for key, node, fields in change.notes
        if not module.is_in_helper(module.source.start(node))
    ]
    first = len(trace)
    source = _rewrite(module, changes, trace, given, mask)
    rewriting = Trace(trace[first:])
    done = tidy(module, source, lambda at: not rewriting.is_copied(at), changes)
    if done.patched.text != text and not _compiles(mask(done.patched.text)):
        _reparse(done.patched.text, mask)
        if _compiles(given.code):
            raise fault("it does not compile")
    left = [
        (k, name, source.start(n), units.of_finding(source, n)) for k, name, n in done.remaining
    ]
    left += [("fluid-remains.magic", *at, (units.BODY, 0)) for at in remains.in_magics(source)]
    found = [
        (Finding(key, {"name": name}, trace.backward(at), done.patched.forward(at)), place)
        for key, name, at, place in left
    ]
    trace.append(done.patched)
    found[:0] = (
        (Finding(k, fields, at, trace.forward(at)), place) for k, fields, at, place in noted
    )
    unique = {(f.offset, f.key, str(f.fields)): (f, place) for f, place in found}
    ordered = sorted(unique.values(), key=lambda pair: pair[0].offset)
    return Outcome(done.patched.text, ordered, trace, done.helpers, module.is_taken_as_current)


def _rewrite(
    module: Module, changes: list[Changes], trace: Trace, given: Source, mask: Mask
) -> Source:
    """Make the rules' edits, and lay the text out."""
    old, edit = module.source, Editor(module.source)
    entries = (entry for change in changes for entry in change.edits)
    edit.add(*(entry for entry in entries if not module.is_in_helper(edit.start_of(entry))))
    if not edit.log:
        return old

    def grew(start: int, end: int) -> bool:
        before = given.text[trace.backward(start) : trace.backward(end)]
        return max(map(len, before.splitlines()), default=0) <= wrapping.WIDTH

    first = len(trace)
    trace.append(edit.apply())
    trace.append(layout.realign(old.code, mask(trace[-1].text), trace[-1]))
    if blocks := edit.unwrapped:
        starts = [Trace(trace[first:]).forward(old.start(block)) for block in blocks]
        trace.append(layout.unwrap(_reparse(trace[-1].text, mask), starts))
    text = trace[-1].text
    trace.append(wrapping.wrap(text, mask(text), old.newline, old.indent_unit, grew))
    return _reparse(trace[-1].text, mask)


def _reparse(text: str, mask: Mask) -> Source:
    try:
        return Source(text, mask(text))
    except CannotHandle as error:
        raise fault(error.en) from None


def _compiles(code: str) -> bool:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(code, "<migrated>", "exec", dont_inherit=True)
    except SyntaxError:
        return False
    return True
