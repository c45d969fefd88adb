"""Run generated programs on fluid, and after `fix` on today's releases.

The exit status is 1 if one differs with no finding on a responsible line.
"""

import argparse
import re
import sys
from pathlib import Path

from paddle_conform.errors import CannotRun

from .. import TARGETS
from .recipe import Recipe, draw
from .runs import write_files
from .tally import Tally
from .verdict import Judge, Kind, Verdict


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m proof.generated", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="the first program's seed; the others follow it")
    add("--count", type=int, default=1, help="how many programs")
    add("--to", nargs="+", choices=TARGETS, default=["3.3", "2.6"], help="the targets")
    add("--having", default="", metavar="REGEX", help="only those with such a mode or habit")
    add("--shrink", action="store_true", help="cut each silent difference to its fewest habits")
    add("--write", type=Path, metavar="FOLDER", help="write each program to FOLDER/SEED")
    return parser.parse_args()


def _line(recipe: Recipe, target: str, verdict: Verdict) -> str:
    seed, mode, release, names = recipe
    habits = " ".join(sorted(names))
    return f"{seed}: {mode} {release} to {target}: {verdict.kind}: {verdict.detail} [{habits}]"


def main() -> int:
    arguments, judge, tally = _arguments(), Judge(), Tally()
    for seed in range(arguments.seed, arguments.seed + arguments.count):
        recipe = draw(seed)
        if not any(re.search(arguments.having, name) for name in (recipe.mode, *recipe.names)):
            continue
        verdicts = {target: judge.verdict(recipe, target) for target in arguments.to}
        tally.add(recipe, list(verdicts.values()))
        for target, verdict in verdicts.items():
            if verdict.kind == Kind.SILENT and arguments.shrink:
                recipe = judge.shrunk(recipe, target)
            if verdict.kind in (Kind.SILENT, Kind.UNFIT):
                print(_line(recipe, target, judge.verdict(recipe, target)), flush=True)
                break
        if arguments.write:
            write_files(judge.inputs(recipe), arguments.write / str(seed))
    print(*tally.lines(), sep="\n")
    return int(tally.kinds[Kind.SILENT] > 0)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CannotRun as error:
        print(error, file=sys.stderr)
        sys.exit(2)
