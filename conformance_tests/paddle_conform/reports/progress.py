"""Progress on standard error: a counter on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


def shown(items: Sequence[_Item], label: str) -> Iterator[_Item]:
    terminal = sys.stderr.isatty()
    last = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - last > (0.2 if terminal else 5.0):
            last = time.monotonic()
            end = "\r" if terminal else "\n"
            print(f"{label}: {done}/{len(items)}", end=end, file=sys.stderr, flush=True)
        yield item
    if terminal:
        print("\x1b[K", end="", file=sys.stderr, flush=True)
