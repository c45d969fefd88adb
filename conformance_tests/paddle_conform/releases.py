"""The real Paddle releases that are recorded, and what each needs in order to run."""

import re
from dataclasses import dataclass

_LINUX = ("linux-x86_64",)


@dataclass(frozen=True)
class Release:
    version: str
    requirements: tuple[str, ...]
    pythons: tuple[str, ...]
    """Python versions that it has wheels for, the preferred one first."""
    platforms: tuple[str, ...] = _LINUX
    needs_dl_sym: bool = False
    """It links against ``_dl_sym``, a private symbol that glibc 2.34 removed."""


# PyPI has no plain CPU wheel of 1.6.1, 1.7.2 or 2.0.0 for Python 3.7. These builds run on a CPU.
RELEASES = (
    Release("1.6.1", ("paddlepaddle-tiny==1.6.1", "protobuf<3.21"), ("3.7",)),
    Release("1.7.2", ("paddlepaddle-gpu==1.7.2.post107", "protobuf<3.21"), ("3.7",)),
    Release("1.8.5", ("paddlepaddle==1.8.5", "protobuf<3.21"), ("3.7",)),
    Release("2.0.0", ("paddlepaddle-gpu==2.0.0", "protobuf<3.21"), ("3.7",), needs_dl_sym=True),
    Release("2.6.2", ("paddlepaddle==2.6.2", "setuptools"), ("3.11", "3.12")),
    Release(
        "3.3.1",
        ("paddlepaddle==3.3.1", "setuptools"),
        ("3.11", "3.12", "3.13"),
        platforms=(*_LINUX, "darwin-arm64"),
    ),
)

VERSIONS = tuple(release.version for release in RELEASES)


def between(first: str, last: str) -> tuple[str, ...]:
    """The recorded versions from ``first`` to ``last``, both included."""
    return VERSIONS[VERSIONS.index(first) : VERSIONS.index(last) + 1]


def nearest(version: str) -> str:
    """The recorded release that stands for another: the last of its own series or an earlier one.

    A build from source calls itself 0.0.0, and is taken for the newest.
    """
    earlier = [known for known in VERSIONS if _series(known) <= _series(version)]
    return (earlier or VERSIONS)[-1]


def _series(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:2]]
