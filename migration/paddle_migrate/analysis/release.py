"""Which releases could have run a file, and a program of several files."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from .. import stamp
from ..api import evidence
from ..releases import RELEASES, SOURCES, Release, Releases
from ..text.source import Source
from . import mode, release_habits, signatures, units
from .flow import Flow
from .names import Names, is_fluid

_NEEDS: dict[str, Callable[[Release], bool]] = {
    "fluid.dygraph_grad_clip.": lambda release: not release.optimizers_take_a_clip,
    "fluid.dygraph.FC": lambda release: release.layers_take_a_name,
    "fluid.dygraph.Linear": lambda release: not release.layers_take_a_name,
    "fluid.data.": lambda release: release.has_data,
    "fluid.dygraph.BackwardStrategy": lambda release: release.is_1x,
    "fluid.": lambda release: release.has_fluid,
}
OF_1X = re.compile(
    r"paddle$|paddle\.(batch|reader|dataset|compat|complex|version|__\w+__"
    r"|utils\.(plot|Ploter)|distributed\.launch|incubate\.hapi|sysconfig)\b"
)
"""What 1.x had beside fluid."""
EVERY = tuple(RELEASES.values())


class Signs(NamedTuple):
    """What one file shows."""

    releases: Releases = EVERY
    stamp: Release | None = None
    has_fluid: bool = False
    """Stand-ins that an earlier run wrote do not count."""
    has_paddle_2: bool = False
    runs_static: bool = False
    enables_static: bool = False
    indexes_a_loss: bool = False
    needs_old_ir: bool = False
    chooses_old_ir: bool = False


def signs(source: Source, names: Names, flow: Flow) -> Signs:
    used = {api for _, api in names.references}
    return Signs(
        EVERY if names.is_migrated else _possible(source, names, flow),
        stamp.read(source.code),
        names.has_fluid and not names.is_migrated,
        any(not is_fluid(api) and not OF_1X.match(api) for api in used),
        any(is_fluid(api) and mode.RUNS_STATIC.fullmatch(api) for api in used),
        any(re.fullmatch(r"paddle\.enable_static|fluid\.disable_dygraph", api) for api in used),
        release_habits.indexes_a_loss(source, names, flow),
        release_habits.needs_old_ir(source, names),
        bool(re.search("_old_ir|FLAGS_enable_pir_api|OldIrGuard", source.code)),
    )


def of_program(files: Sequence[Signs], given: Release | None) -> list[Releases]:
    """The releases of each of the files that imports tie together.

    A stamp counts for more than what the user says, unless that is later. Code that could have run
    on 1.x and on 2.x keeps both, and is read as 1.x.
    """
    stamps = [file.stamp for file in files if file.stamp]
    others = [file for file in files if not file.stamp]
    if stamps and (given is None or given.is_1x) and not any(file.has_fluid for file in others):
        given = min(stamps)  # An earlier run had nothing to change in the others.
    common = (given,) if given else _common([file.releases for file in others])
    for fits in _of_habits(others):
        common = tuple(filter(fits, common)) or common
    # Other files that contradict each other are each left to themselves.
    return [
        (max(file.stamp, given or file.stamp),) if file.stamp else common or file.releases
        for file in files
    ]


def _of_habits(files: Sequence[Signs]) -> Iterator[Callable[[Release], bool]]:
    if any(file.runs_static for file in files) and not any(file.enables_static for file in files):
        yield lambda release: release.is_1x
    if any(file.indexes_a_loss for file in files):
        yield lambda release: not release.has_zero_dim_elements
    if any(file.needs_old_ir for file in files) and not any(file.chooses_old_ir for file in files):
        yield lambda release: not release.has_new_ir


def _common(signs: Sequence[Releases]) -> Releases:
    """Files of 2.x that contradict each other, as dead code may, get what fits most of them."""
    if found := set(EVERY).intersection(*signs):
        return tuple(sorted(found))
    if any(releases[-1].is_1x for releases in signs):
        return ()
    votes = Counter(r for releases in signs for r in releases if r.name in SOURCES and not r.is_1x)
    return tuple(sorted(r for r in votes if votes[r] == max(votes.values())))


def _possible(source: Source, names: Names, flow: Flow) -> Releases:
    """Those that have every API the file uses. If the signs contradict each other, all."""
    found = set(EVERY)
    for api in {api for _, api in names.references}:
        for start, has_it in _NEEDS.items():
            if f"{api}.".startswith(start):
                found = set(filter(has_it, found))
    if any(_starts_unnamed(names, cls) for cls in source.all(ast.ClassDef)):
        found = {release for release in found if not release.layers_take_a_name}
    found = found.intersection(*_taking_the_arguments(source, names, flow))
    sure = [(node, api) for node, api in names.references if not _may_not_run(source, node)]
    if any(not is_fluid(api) and not OF_1X.match(api) for _, api in sure):
        found = {release for release in found if not release.is_1x} or found
    found = evidence.narrowed(found, evidence.uses(source, names, _may_not_run))
    return tuple(sorted(found)) or tuple(r for r in EVERY if r.has_fluid)


def _taking_the_arguments(source: Source, names: Names, flow: Flow) -> Iterator[set[Release]]:
    calls = [(call, names.called(call)) for call in names.calls(r"fluid\..*")]
    if names.has_fluid:
        calls += [(c, "minimize") for c in source.method_calls("minimize") if _has_clip(c)]
    for call, api in calls:
        if not signatures.is_known(api) or signatures.is_starred(call):
            continue
        # A migrated file passes a 2.x clip to a fluid optimizer. That is no sign of 1.8.
        clip = signatures.keyword(call, "grad_clip") if api != "minimize" else None
        if clip and not any(is_fluid(names.called(value)) for value in flow.values(clip)):
            continue
        if fitting := {r for r in EVERY if signatures.bind(call, api, r.name) is not None}:
            yield fitting


def _may_not_run(source: Source, node: ast.AST) -> bool:
    """An option for one kind of device may be all that needs a later release."""
    tests = (outer for outer in source.ancestors(node) if isinstance(outer, ast.If))
    return is_guarded(source, node) or not all(map(units.is_main_guard, tests))


def is_guarded(source: Source, node: ast.AST) -> bool:
    """Whether it is in code that serves several releases, and may not run on this one."""
    for outer in source.ancestors(node):
        if isinstance(outer, ast.Try) and outer.handlers and len(outer.body) <= 3:
            return True
        test = outer.test if isinstance(outer, ast.If | ast.IfExp) else None
        if test and re.search(r"(?i)version|hasattr\(", ast.unparse(test)):
            return True
    return False


def _starts_unnamed(names: Names, cls: ast.ClassDef) -> bool:
    """Up to 1.6 a layer had to pass a name to its base."""
    if [names.api(base) for base in cls.bases] != ["fluid.dygraph.Layer"]:
        return False
    calls = (node for node in ast.walk(cls) if isinstance(node, ast.Call))
    return any(
        getattr(c.func, "attr", "") == "__init__" and not (c.args or c.keywords) for c in calls
    )


def _has_clip(call: ast.Call) -> bool:
    return signatures.keyword(call, "grad_clip") is not None
