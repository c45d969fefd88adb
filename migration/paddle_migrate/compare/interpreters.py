"""What ``--old-python`` and ``--new-python`` name: a command, or a release that is installed."""

import os
import re
import shlex
import shutil
from pathlib import Path

from .messages import CannotCompare, say


def _installed(release: str, side: str) -> str:
    """Where ``paddle-conform install`` put it. A series stands for its latest release."""
    shared = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fluidbridge"
    cache = Path(os.environ.get("FLUIDBRIDGE_CACHE") or shared).absolute()
    found = [*cache.glob(f"paddle-{release}/python"), *cache.glob(f"paddle-{release}.*/python")]
    if not found:
        raise CannotCompare(say("no-release", side=side, release=release))
    return str(max(found, key=lambda path: [*map(int, re.findall(r"\d+", path.parent.name))]))


def interpreter(command: str, side: str) -> list[str]:
    """The words of the command, fit to run from any folder."""
    if re.fullmatch(r"\d+\.\d+(\.\d+)?", command) and not os.path.isfile(command):
        return [_installed(command, side)]
    try:
        words = (
            [command] if os.path.isfile(command) else shlex.split(command, posix=os.name != "nt")
        )
    except ValueError:
        words = []
    if not words:
        raise CannotCompare(say("bad-command", side=side, command=command))
    if words[0].partition("=")[0].isidentifier() and "=" in words[0]:
        words.insert(0, "env")
    words = [os.path.expanduser(word) for word in words]
    program = shutil.which(words[0])
    if program is None:
        raise CannotCompare(say("no-program", side=side, program=words[0]))
    # Not resolved: a virtual environment's python is a link, and works only by that name.
    return [os.path.abspath(program), *words[1:]]
