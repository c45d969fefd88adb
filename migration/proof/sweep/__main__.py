"""Generate calls of the mapping's rows, and compare them before and after on the real releases."""

import argparse
import re
import sys
import textwrap
from collections import Counter, defaultdict
from collections.abc import Sequence

from paddle_conform.errors import CannotRun
from paddle_migrate.mapping.loader import tables

from .. import TARGETS, rows
from . import generator, outcomes, verdicts
from .verdicts import KINDS, Verdict


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m proof.sweep", description=__doc__)
    add = parser.add_argument
    add("tables", nargs="*", metavar="TABLE", help="by default, all")
    add("--rows", default="", metavar="PATTERN", help="only the rows whose names match")
    add("--from", dest="source", default=rows.SOURCE, choices=(rows.SOURCE, rows.EARLIER))
    add("--to", nargs="+", default=["2.6", "3.3"], choices=TARGETS)
    add("--seed", type=int, default=0, help="for the calls that change several things at once")
    add("--mixes", type=int, default=8, help="how many of those each row gets")
    slow = "of the calls that can run in both modes, build a graph for one in N, which is faster"
    add("--static-every", type=int, default=1, metavar="N", help=slow)
    add("--show", nargs="+", default=["fault"], choices=[*KINDS, "unvaried"], help="what to list")
    add("--most", type=int, default=6, help="how many calls of a row to list")
    add("--width", type=int, default=300, help="where to cut a difference off")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - {table.subject for table in tables()}:
        parser.error(f"there is no table {min(unknown)}")
    return arguments


def _list(found: Sequence[Verdict], most: int, width: int) -> None:
    by_row: dict[str, dict[str, list[Verdict]]] = defaultdict(lambda: defaultdict(list))
    for verdict in found:
        by_row[verdict.case.row.name][verdict.case.text].append(verdict)
    for name, calls in by_row.items():
        print(f"{name}: {len(calls)} call(s)")
        # Calls that fail in the same way come last.
        seen: Counter[str] = Counter()
        rank = {}
        for text, (first, *_) in calls.items():
            way = first.where + re.sub(r"[\d\W]+", "", first.detail)[:60]
            rank[text] = seen[way]
            seen[way] += 1
        for text in sorted(calls, key=rank.__getitem__)[:most]:
            first, places = calls[text][0], dict.fromkeys(v.where for v in calls[text])
            print(textwrap.indent(text, "  "))
            print(f"      {first.kind} [{', '.join(places)}] {first.detail[:width]}")


def _sweep(cases: list[rows.Case], arguments: argparse.Namespace) -> Counter[str]:
    accepts = verdicts.accepted_by(arguments.source, outcomes.cached)
    settings = arguments.seed, arguments.mixes, arguments.static_every
    made = generator.generate(cases, accepts, *settings)
    found = list(verdicts.judge(made.cases, outcomes.cached, arguments.to, arguments.source))
    worst = {v.case: v.kind for v in sorted(found, key=lambda v: KINDS.index(v.kind))}
    _list([v for v in found if v.kind in arguments.show], arguments.most, arguments.width)
    if "unvaried" in arguments.show:
        print("Never varied:", *made.unvaried, "\nNot swept:", *made.unswept)
    counts: Counter[str] = Counter(rows=len({case.row for case in cases}), calls=len(made.cases))
    counts.update({kind: list(worst.values()).count(kind) for kind in KINDS})
    counts["rows not swept"], counts["optional parameters"] = len(made.unswept), made.optional
    counts["never varied"] = len(made.unvaried)
    return counts


def _summary(title: str, counts: Counter[str]) -> None:
    print(f"== {title}:", ", ".join(f"{name} {n}" for name, n in counts.items()), flush=True)


def main() -> int:
    arguments, total = _arguments(), Counter[str]()
    for table in tables():
        cases = [case for case in rows.cases(table) if re.search(arguments.rows, case.row.name)]
        if cases and table.subject in (arguments.tables or [table.subject]):
            try:
                counts = _sweep(cases, arguments)
            except CannotRun as error:
                print(error, file=sys.stderr)
                return 2
            _summary(table.subject, counts)
            total.update(counts)
    _summary("in all", total)
    return int(total["fault"] > 0)


if __name__ == "__main__":
    sys.exit(main())
