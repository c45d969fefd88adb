"""``fluid_compat.py``: where it goes, how each file imports it, and its text."""

import ast
import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import count
from pathlib import Path

from .. import helpers, stamp
from ..engine import planned
from ..helpers import Helper
from ..releases import LATEST, Release
from ..text.source import Source
from .index import Summary
from .link import Project, parents
from .plan import Compat, Plan

_HEAD = '''"""The behaviour of earlier Paddle releases that this project relies on.

Written by paddle-migrate, a part of fluidbridge. It needs only Paddle and NumPy. A later run
brings this file up to date. Once you have edited it, a later run only adds to its end.
"""
'''
_SEAL = re.compile(r"(?m)^# paddle-migrate checksum: (\w+)\r?\n")
_PACKAGING = ("setup.py", "pyproject.toml")


def is_ours(text: str) -> bool:
    return bool(_SEAL.search(text))


def is_imported(summary: Summary) -> bool:
    return any(helpers.COMPAT in load.name for load in summary.imports)


def _holds_ours(path: str) -> bool:
    return os.path.isfile(path) and is_ours(Path(path).read_text("utf-8", "replace"))


def locate(project: Project, users: Collection[str], earlier: Collection[str]) -> str:
    """Its path: that of an earlier run's, or else a free one in the folder around its users."""
    home = os.path.commonpath([os.path.dirname(project.modules[key].path) for key in users])
    loads = (load.name for key in users for load in project.modules[key].imports)
    for name in {name.rpartition(".")[2] for name in loads if helpers.COMPAT in name}:
        above = (os.path.join(folder, f"{name}.py") for folder in (home, *parents(home)))
        earlier = [*earlier, *filter(_holds_ours, above)]
    if earlier:
        return min(earlier, key=len)
    if any(os.path.exists(os.path.join(home, name)) for name in _PACKAGING):
        # Installing the project would leave a module at its top behind.
        tops = {os.path.relpath(key, home).partition(os.sep)[0] for key in users}
        taken = {top for key in project.modules for top in project.roots[key]}
        packages = [os.path.join(home, top) for top in sorted(tops & taken)]
        home = next(filter(project.is_package, packages), home)
    taken = {os.path.basename(key) for key in project.modules}
    names = (helpers.COMPAT + f"_{number}" * (number > 1) for number in count(1))
    paths = (os.path.join(home, f"{name}.py") for name in names if name not in taken)
    return next(path for path in paths if not os.path.lexists(path) or _holds_ours(path))


def routes(project: Project, entries: Collection[str], path: str) -> dict[str, Compat]:
    """For each module, the plainest import that works however it is loaded."""
    home, name = os.path.split(path.removesuffix(".py"))
    roots: dict[str, set[str]] = defaultdict(set)
    for key, summary in project.modules.items():
        for load in summary.imports:
            root = project.roots[key].get(load.name.partition(".")[0], "")
            for other in project.loaded(key, load.name):
                roots[other].add(root)
    for key in entries:
        roots[key].add(os.path.dirname(project.modules[key].path))
    # A relative import is made from the top package, wherever that is found.
    for key, summary in project.modules.items():
        if "" in roots[key]:
            outer = [found for folder in parents(summary.path) if (found := roots[folder] - {""})]
            roots[key] = (roots[key] - {""}).union(*outer[-1:]) or {""}
    above, package = os.path.split(home)
    return {
        key: Compat(
            name,
            _lines(project, key, roots[key], home, name),
            package
            if project.is_package(home) and project.roots[key].get(package) == above
            else None,
        )
        for key in project.modules
    }


def _lines(project: Project, key: str, roots: set[str], home: str, name: str) -> tuple[str, ...]:
    folder = os.path.dirname(project.modules[key].path)
    steps = os.path.relpath(home, folder).split(os.sep)
    if project.is_package(home):
        is_inside = set(steps) <= {os.curdir, os.pardir}
        if is_inside and roots and roots <= set(parents(home)):
            return (f"from {'.' * (steps.count(os.pardir) + 1)} import {name}",)
    if roots == {home} or (folder == home and not project.is_package(home)):
        return (f"import {name}",)
    here = "os.path.dirname(os.path.abspath(__file__))"
    there = here if folder == home else f"os.path.join({here}, {'/'.join(steps)!a})"
    return f"sys.path.append({there})".replace(
        "'", '"', 2 * (there.count("'") == 2)
    ), f"import {name}"


def _is_generated(name: str) -> bool:
    """Whether it was written from a row, and so for one target."""
    return name.startswith("legacy_") and name not in helpers.homes()


def _outdated(old: str, target: Release) -> dict[str, Helper]:
    """The generated helpers that were written for an earlier target, as they are for this one."""
    earlier = stamp.read(old)
    found: dict[str, Helper] = {}
    if earlier is None or earlier >= target:
        return {}
    for helper in (h for h in helpers.defined_in(Source(old)) if _is_generated(h.name)):
        new = planned(helpers.module_text([helper]), Plan((earlier,)), target).text
        found |= {h.name: h for h in helpers.defined_in(Source(new)) if h != helper}
    return found


def text(old: str | None, wanted: Mapping[str, Helper], target: Release = LATEST) -> str:
    """``old`` is the text of an earlier run. Nothing that it defines is ever taken out."""
    newer = _outdated(old or "", target)
    wanted = {**wanted, **newer}
    if not wanted:
        return old or ""
    source, seal = Source(old or ""), _SEAL.search(old or "")
    kept = {helper.name: helper for helper in helpers.defined_in(source)}
    if old and seal and seal[1] != _checksum(_SEAL.sub("", old)):
        kept = {name: h for name, h in kept.items() if not (name in newer and _is_generated(name))}
        grown = old + _additions(source, kept, wanted).replace("\n", source.newline)
        return _stamped(grown, target, stamp.read(old) is not None)
    own = {name: helper for name, helper in kept.items() if name not in helpers.homes()}
    own |= {name: helpers.merged(own.get(name), helper) for name, helper in wanted.items()}
    body = "\n" + helpers.module_text(helpers.with_needs(sorted({*kept, *wanted}), own))
    body = _stamped(body, target, any(map(_is_generated, own)) and target is not LATEST)
    whole = f"{_HEAD}# paddle-migrate checksum: {_checksum(_HEAD + body)}\n{body}"
    return whole.replace("\n", source.newline)


def _stamped(code: str, target: Release, is_needed: bool) -> str:
    return stamp.write(Source(code), target).text if is_needed else code


def _checksum(text: str) -> str:
    return hashlib.sha256(text.replace("\r\n", "\n").encode()).hexdigest()[:16]


def _additions(source: Source, kept: Mapping[str, Helper], wanted: Mapping[str, Helper]) -> str:
    bound = {name.id for name in source.all(ast.Name) if source.scope(name) is source.tree}
    needed = helpers.with_needs(sorted(wanted), wanted)
    missing = [helper for helper in needed if helper.name not in {*kept, *bound}]
    if (advice := wanted.get(helpers.ADVICE)) and advice.name in kept:
        grown = helpers.merged(kept[advice.name], advice)
        missing += [grown] * (helpers.advice_in(grown) != helpers.advice_in(kept[advice.name]))
    return f"\n\n{helpers.module_text(missing)}" if missing else ""
