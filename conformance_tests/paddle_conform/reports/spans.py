"""A set of targets in a few words, such as "up to 1.7, from 3.0"."""

from collections.abc import Collection, Sequence

from ..model import Text
from ..releases import VERSIONS, runs_of, short


def in_words(targets: Collection[str], closed: bool = False) -> Text:
    """With ``closed``, each span names both of its ends."""
    runs = map(_closed_run if closed else _run, runs_of(targets))
    parts = [*runs, *(Text(t, t) for t in targets if t not in VERSIONS)]
    return Text(", ".join(part.en for part in parts), "、".join(part.zh for part in parts))


def _run(run: Sequence[str]) -> Text:
    first, last = short(run[0]), short(run[-1])
    if len(run) == len(VERSIONS):
        return Text("all releases", "所有版本")
    if run[-1] == VERSIONS[-1]:
        return Text(f"from {first}", f"{first} 及以后")
    if len(run) > 1 and run[0] == VERSIONS[0]:
        return Text(f"up to {last}", f"{last} 及以前")
    return _closed_run(run)


def _closed_run(run: Sequence[str]) -> Text:
    first, last = short(run[0]), short(run[-1])
    if len(run) == 1:
        return Text(first, first)
    return Text(f"{first} to {last}", f"{first} 至 {last}")


def heading(neighbours: Sequence[str]) -> str:
    """For a column of a table: "2.6", or "3.0–3.3"."""
    ends = (short(name) if name in VERSIONS else name for name in (neighbours[0], neighbours[-1]))
    return "–".join(dict.fromkeys(ends))
