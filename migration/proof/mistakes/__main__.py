"""Plants mistakes in training scripts, and shows which of them compare catches and locates."""

import argparse
import sys
import tempfile
from pathlib import Path

from paddle_migrate.compare import report

from . import PAIRS, PLANTED, Bench


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m proof.mistakes", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="mistakes or pairs; default: all")
    parser.add_argument("--release", default="3.3.1", help="default: %(default)s")
    options = parser.parse_args()
    if unknown := set(options.names) - {*PAIRS, *PLANTED}:
        parser.error(f"{min(unknown)} is not in planted.toml")
    names = options.names or [*PAIRS, *PLANTED]
    agreeing = caught = located = 0
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options.release)
        for name in names:
            if name in PAIRS:
                found = bench.compare(name)
                is_right = found.verdict == "agree"
                agreeing += is_right
                print(f"{name:40}correct, and {'agrees' if is_right else 'DOES NOT AGREE'}")
            else:
                found, is_caught, is_right = bench.plant(name)
                caught, located = caught + is_caught, located + is_right
                result = "located" if is_right else "CAUGHT ONLY" if is_caught else "MISSED"
                print(f"{name:40}{result}")
            if not is_right or options.names == [name]:
                print(report.as_text(found, "en"))
            sys.stdout.flush()
    mistakes = sum(name in PLANTED for name in names)
    print(f"Of {len(names) - mistakes} correct pairs, {agreeing} agree.")
    print(f"Of {mistakes} mistakes, {caught} are caught and {located} located.")
    return int(agreeing + located < len(names))


if __name__ == "__main__":
    sys.exit(main())
