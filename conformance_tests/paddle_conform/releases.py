"""The real Paddle releases that are recorded, what each needs in order to run, and spans of them.

A series is the first two numbers of a version. Everything else names releases by a span of series,
such as "from 3.0", so a new row here is the only place that has to name a new release.
"""

import itertools
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

_LINUX = ("linux-x86_64",)


@dataclass(frozen=True)
class Release:
    version: str
    wheel: str
    """What pip installs."""
    pythons: tuple[str, ...]
    """Python versions that it has wheels for, the preferred one first."""
    platforms: tuple[str, ...] = _LINUX
    needs_dl_sym: bool = False
    """It links against ``_dl_sym``, a private symbol that glibc 2.34 removed."""
    libraries: str = ""
    """A conda-forge package with shared libraries that it loads even on a CPU."""

    @property
    def requirements(self) -> tuple[str, ...]:
        """The wheel, and what its metadata leaves out."""
        return self.wheel, "protobuf<3.21" if self.pythons == _OLD else "setuptools"


_OLD, _NEW = ("3.7",), ("3.11", "3.12")
# For most releases before 2.6, PyPI has no plain CPU wheel for Python 3.7. These run on a CPU.
_ROWS = (
    Release("1.6.1", "paddlepaddle-tiny==1.6.1", _OLD),
    Release("1.7.2", "paddlepaddle-gpu==1.7.2.post107", _OLD),
    Release("1.8.5", "paddlepaddle==1.8.5", _OLD),
    Release("2.0.0", "paddlepaddle-gpu==2.0.0", _OLD, needs_dl_sym=True),
    Release("2.1.3", "paddlepaddle-gpu==2.1.3", _OLD, needs_dl_sym=True),
    Release("2.2.2", "paddlepaddle-gpu==2.2.2", _OLD, needs_dl_sym=True),
    Release("2.3.2", "paddlepaddle-gpu==2.3.2", _OLD, needs_dl_sym=True),
    Release("2.4.2", "paddlepaddle-gpu==2.4.2", _OLD, libraries="cudatoolkit=10.2"),
    Release("2.5.2", "paddlepaddle-gpu==2.5.2", _OLD),
    Release("2.6.2", "paddlepaddle==2.6.2", _NEW),
    Release("3.0.0", "paddlepaddle==3.0.0", _NEW),
    Release("3.1.1", "paddlepaddle==3.1.1", _NEW),
    Release("3.2.2", "paddlepaddle==3.2.2", _NEW),
    Release("3.3.1", "paddlepaddle==3.3.1", (*_NEW, "3.13"), platforms=(*_LINUX, "darwin-arm64")),
)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


RELEASES = tuple(sorted(_ROWS, key=lambda release: _numbers(release.version)))
VERSIONS = tuple(release.version for release in RELEASES)

_NUMBER = r"\d+\.\d+(?:\.\d+)?"
_SPAN = re.compile(rf"all|from ({_NUMBER})|up to ({_NUMBER})|({_NUMBER})(?: to ({_NUMBER}))?")


@cache
def span(words: str) -> tuple[str, ...]:
    """The recorded versions in "all", "2.0", "from 3.0", "up to 1.7" or "1.8 to 2.4".

    Both ends are included, and may be a series or a whole version. Commas join spans, and the
    empty string is no release.
    """
    chosen = set()
    for part in words.split(",") if words else ():
        if not (found := _SPAN.fullmatch(part.strip())):
            raise ValueError(f"{words!r} is no span of releases, such as 'from 3.0'")
        start, end, first, last = found.groups("")
        low, high = _numbers(start or first), _numbers(end or last or first)
        chosen |= {v for v in VERSIONS if low <= _numbers(v) and _numbers(v)[: len(high)] <= high}
    return tuple(version for version in VERSIONS if version in chosen)


def named(name: str) -> str | None:
    """The recorded release with that version, or the last one of that series."""
    return next(reversed(span(name)), None) if re.fullmatch(_NUMBER, name) else None


def short(version: str) -> str:
    """Its series, unless that has two recorded releases."""
    series = version.rpartition(".")[0]
    return series if span(series) == (version,) else version


def runs_of(versions: Collection[str]) -> list[tuple[str, ...]]:
    """The recorded ones among these versions, with neighbours together."""
    groups = itertools.groupby(VERSIONS, versions.__contains__)
    return [tuple(run) for chosen, run in groups if chosen]


def neighbours(version: str) -> tuple[str, ...]:
    """The recorded releases on either side of a version, the nearer first.

    A change may come in the middle of a series, so an unrecorded patch release can act like either.
    A build from source calls itself 0.0.0, and is taken for the newest.
    """
    if version in VERSIONS:
        return (version,)
    own = _numbers(version)
    if not any(own):
        return VERSIONS[-1:]
    before = [known for known in VERSIONS if _numbers(known) < own][-1:]
    after = [known for known in VERSIONS if _numbers(known) >= own][:1]
    return tuple(sorted(before + after, key=lambda known: _numbers(known)[:2] != own[:2]))
