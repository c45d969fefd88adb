"""A project's migration: index every file, link and plan, then edit each under its plan."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from .. import helpers
from ..engine import without_collection
from ..errors import CannotHandle
from ..helpers import Helper
from ..mapping import loader
from ..releases import SOURCES, TARGETS, Release
from ..results import Mapper, Options, Result, Task, created, migrate_file, text_of
from ..text import files
from ..text.source import Source
from . import compat
from .index import Summary, summarize
from .link import Project
from .plan import Plan, lone_plan
from .planner import Planner


class _Indexed(NamedTuple):
    summary: Summary
    is_compat: bool = False


def migrate_files(paths: Sequence[Path], options: Options, mapper: Mapper) -> Iterator[Result]:
    """The files of one project. Nothing is written."""
    loader.rows()  # Once, before any worker is forked.
    indexed = list(mapper(_index, paths))
    with without_collection(), _room_to_recurse(len(paths)):
        tasks, home = _plan(paths, indexed, options)
    wanted: dict[str, Helper] = {}
    busy = [task for task in tasks if task.plan]
    results = iter(mapper(partial(migrate_file, options=options), busy))
    for task in tasks:
        if not task.plan and os.path.abspath(task.path) == home:
            continue
        result = next(results) if task.plan else Result(str(task.path), path=task.path)
        wanted |= {h.name: helpers.merged(wanted.get(h.name), h) for h in result.helpers}
        yield result
    if home and (wanted or os.path.exists(home)):
        yield _compat_result(_as_given(home, paths), wanted, TARGETS[options.target])


@contextmanager
def _room_to_recurse(modules: int) -> Iterator[None]:
    """Following a name takes a few frames for each module that passes it on."""
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(usual + 8 * modules)
    try:
        yield
    finally:
        sys.setrecursionlimit(usual)


@without_collection()
def _index(path: Path) -> _Indexed | None:
    """None for a file that cannot be read. Its error comes when it is migrated."""
    try:
        text, mask = text_of(str(path), files.read(path))
        if compat.is_ours(text):
            return _Indexed(Summary(os.path.abspath(path)), is_compat=True)
        return _Indexed(summarize(Source(text, mask(text)), os.path.abspath(path)))
    except (CannotHandle, RecursionError, MemoryError):
        return None


def _plan(
    paths: Sequence[Path], indexed: Sequence[_Indexed | None], options: Options
) -> tuple[list[Task], str | None]:
    """The task of each file, and the path of the module of helpers, if there is to be one."""
    project = Project(found.summary for found in indexed if found and not found.is_compat)
    planner, release = Planner(project), SOURCES.get(options.release or "")
    plans = planner.plans(release, TARGETS[options.target])
    keys = {summary.path: key for key, summary in project.modules.items()}
    scripts = [key for key, summary in project.modules.items() if not key.endswith(".ipynb")]
    users = [key for key in scripts if _is_old(project.modules[key], plans[key], options)]
    earlier = [found.summary.path for found in indexed if found and found.is_compat]
    home = min(earlier, key=len, default=None)
    if users and (len(scripts) > 1 or compat.is_imported(project.modules[users[0]])):
        home = compat.locate(project, users, earlier)
        routes = compat.routes(project, planner.entries, home)
        plans |= {key: replace(plans[key], compat=routes[key]) for key in scripts}
    chosen = {os.path.realpath(entry) for entry in options.entries}
    entries = [key for path, key in keys.items() if chosen and os.path.realpath(path) in chosen]
    distances: dict[str, dict[str, int]] = {key: {} for key in project.modules}
    for (key, unit), distance in planner.distances(entries).items():
        distances.get(key, {})[unit] = distance
    tasks = []
    for path, found in zip(paths, indexed, strict=True):
        if found is None:
            tasks.append(Task(path, lone_plan(options.release), {}))
        elif found.is_compat:
            tasks.append(Task(path, None, {}))
        else:
            key = keys[found.summary.path]
            is_concerned = plans[key].runs_with_old_code or found.summary.concerns_us
            tasks.append(Task(path, plans[key] if is_concerned else None, distances[key]))
    return tasks, home


def _is_old(summary: Summary, plan: Plan, options: Options) -> bool:
    is_earlier = all(not r.is_1x and r < TARGETS[options.target] for r in plan.releases or ())
    is_2x = summary.signs.has_paddle_2 and is_earlier
    return plan.runs_with_old_code or summary.has_fluid or is_2x


def _as_given(home: str, paths: Sequence[Path]) -> Path:
    return Path(home if paths[0].is_absolute() else os.path.relpath(home))


def _compat_result(path: Path, wanted: dict[str, Helper], target: Release) -> Result:
    try:
        old = files.read(path) if path.exists() else None
        text, encoding = files.decode(old) if old else (None, "utf-8")
        new = compat.text(text, wanted, target)
    except CannotHandle as error:
        return Result(str(path), error=error, path=path)
    return created(path, old, text, new, encoding)
