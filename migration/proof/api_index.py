"""Records the index of Paddle's names that ships in ``paddle_migrate/api``.

``paddle_migrate/api/index.py`` describes the format.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from paddle_conform.model import Json
from paddle_conform.recording import script_runs
from paddle_migrate.api import index
from paddle_migrate.releases import RELEASES

from . import PROOF, signatures

RUNNER = PROOF / "api_runner.py"
VERSIONS = {name: RELEASES[name].version for name in index.SERIES} | {"1.6": "1.6.1"}
_HEAD = "# Written by `python -m proof.record api` from Paddle {}.\n"
# No packages, but code takes from them what they import.
_HUBS = re.compile(r".*\.(framework|core|layers|base|parallel|reader|io|jit|_\w*C_ops)")
Place = tuple[str, str]
"""A module or a class, and the name of a member."""


def walked(series: str) -> Json:
    files = {path.name: path.read_bytes() for path in (RUNNER, signatures.RUNNER)}
    done = script_runs.run(files, VERSIONS[series], (RUNNER.name,))
    printed = script_runs.printed(RUNNER.name, VERSIONS[series], done)
    found: Json = json.loads(printed.partition("--- outcomes:")[2].partition("\n")[0])
    return found


def _members(walk: Json) -> Iterator[tuple[Place, Json]]:
    for holder, about in walk.items():
        for name, thing in (about["members"] or {}).items():
            if thing and name.isidentifier():
                yield (holder, name), thing


def _is_wanted(series: str, about: Json, place: Place, thing: Json) -> bool:
    """Leaves out what a module only imports, and what is private in 1.x or 3.x alone."""
    holder, name = place
    is_public = name in about.get("listed", ()) or ("class" in about and name[0] != "_")
    if RELEASES[series].is_1x:
        return is_public and holder.startswith("paddle.fluid") and holder.count(".") < 3
    if RELEASES[series].has_new_ir:
        return is_public and holder.count(".") < 4
    if is_public or "class" in about or about["package"] or _HUBS.fullmatch(holder):
        return True
    return bool(thing["kind"] != "module" and thing.get("from", holder) == holder)


def _homes(walk: Json, wanted: set[Place]) -> dict[int, Place]:
    """For each function and class, the most public of its names."""

    def rank(entry: tuple[Place, Json]) -> tuple[object, ...]:
        (holder, name), thing = entry
        about = walk[holder]
        is_inner = bool(re.search(r"\.(fluid|base|_)", f"{holder}.{name}"))
        is_public = name in about.get("listed", ()) and not is_inner
        is_borrowed = not f"{thing['from']}.".startswith(f"{holder}.")
        depth = holder.count(".")
        return "class" in about, not is_public, is_borrowed, is_inner, depth, holder, name

    named = ((place, thing) for place, thing in _members(walk) if place in wanted and "id" in thing)
    found = {thing["id"]: place for place, thing in sorted(named, key=rank, reverse=True)}
    for path, about in walk.items():
        if "class" in about:
            holder, _, name = path.rpartition(".")
            found[about["class"]] = holder, name
    return found


def _short(path: str) -> str:
    return path.removeprefix("paddle") or "."


def _descriptions(series: str, walk: Json, wanted: set[Place]) -> dict[Place, str]:
    homes, found = _homes(walk, wanted), {}
    for (holder, name), thing in _members(walk):
        home = homes.get(thing.get("id"), (holder, name))
        if (holder, name) not in wanted:
            continue
        if thing["kind"] == "module":
            if thing["home"] != f"{holder}.{name}":
                found[holder, name] = f"module {_short(thing['home'])}"
        elif RELEASES[series].is_1x or thing["kind"] == "value":
            found[holder, name] = ""
        elif home != (holder, name):
            found[holder, name] = f"= {_short(home[0])}" + f" {home[1]}" * (home[1] != name)
        else:
            takes = "?" if thing["takes"] is None else thing["takes"].replace(", ", ",")
            found[holder, name] = f"{thing['kind']}({takes})"
    return found


def _state(about: Json) -> str:
    if "class" in about:
        return "class"
    return "closed" if about["members"] is None else "" if about["loaded"] else "unloaded"


def _spans(by_series: Mapping[str, str]) -> Iterator[str]:
    for text, group in groupby(index.SERIES, by_series.get):
        if text is not None:
            first, *later = group
            last = "" if index.SERIES[-1] in (first, *later) else (later or [first])[-1]
            yield f"{first if first == last else f'{first}-{last}'} {text}".rstrip()


def _lines(walks: Mapping[str, Json]) -> Iterable[str]:
    wanted = {
        place
        for series, walk in walks.items()
        for place, thing in _members(walk)
        if _is_wanted(series, walk[place[0]], place, thing)
    }
    members: dict[str, dict[str, dict[str, str]]] = {}
    for series, walk in walks.items():
        for (holder, name), text in _descriptions(series, walk, wanted).items():
            members.setdefault(holder, {}).setdefault(name, {})[series] = text
    for holder in sorted({holder for walk in walks.values() for holder in walk}):
        states = {s: _state(walk[holder]) for s, walk in walks.items() if holder in walk}
        yield f"[{holder}]\t" + "\t".join(_spans(states))
        for name, texts in sorted(members.get(holder, {}).items()):
            yield "\t".join([name, *_spans(texts)])


def text(walks: Mapping[str, Json]) -> str:
    return _HEAD.format(", ".join(VERSIONS.values())) + "".join(f"{x}\n" for x in _lines(walks))


def record(afresh: bool) -> list[str]:
    """It takes a few seconds a release, and keeps nothing of an earlier run."""
    index.PATH.write_text(text({series: walked(series) for series in VERSIONS}), "utf-8")
    return []
