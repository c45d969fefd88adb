"""Projects of several files, migrated whole and started in each of the ways that they name."""

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from paddle_conform.recording import script_runs
from paddle_migrate.project.run import migrate_files
from paddle_migrate.results import Options, Result

from . import PROOF, RECORDINGS, TARGETS, digest

FOLDER = PROOF / "projects"


class Project(NamedTuple):
    name: str
    release: str
    starts: tuple[str, ...] = ("main.py",)
    targets: tuple[str, ...] = tuple(TARGETS)
    expect: tuple[str, ...] = ()
    """Messages that it must draw."""
    left: bool = False
    """Whether it has a branch that cannot be migrated, and never runs."""
    reported: str = ""
    """A line of ``main.py`` where fluid had a bug. A finding there replaces the old numbers."""

    @property
    def files(self) -> dict[str, bytes]:
        paths = sorted(path for path in (FOLDER / self.name).rglob("*") if path.is_file())
        return {self.relative(p): p.read_bytes() for p in paths if "__pycache__" not in p.parts}

    def relative(self, path: Path) -> str:
        return path.relative_to(FOLDER / self.name).as_posix()


class Run(NamedTuple):
    project: Project
    start: str
    release: str

    @property
    def id(self) -> str:
        return f"projects/{self.project.name}/{self.start}"

    @property
    def files(self) -> dict[str, bytes]:
        targets = (target for target, release in TARGETS.items() if release == self.release)
        results = [result for target in targets for result in migrated(self.project, target)]
        new = {self.project.relative(r.path): r.new for r in results if r.path and r.new}
        return self.project.files | new

    @property
    def digest(self) -> str:
        return digest(repr((self.start, sorted(self.files.items()))))

    def recorded_output(self) -> str:
        return script_runs.recorded_output(RECORDINGS, self.release, self.id, self.digest)

    def output(self) -> str:
        done = script_runs.run(self.files, self.release, self.start.split())
        return script_runs.printed(self.id, self.release, done)


@cache
def projects() -> list[Project]:
    table = tomllib.loads((FOLDER / "projects.toml").read_text("utf-8"))
    return [
        Project(name, **{k: tuple(v) if isinstance(v, list) else v for k, v in row.items()})  # type: ignore[arg-type]
        for name, row in table.items()
    ]


@cache
def migrated(project: Project, target: str) -> list[Result]:
    paths = sorted((FOLDER / project.name).rglob("*.py"))
    return list(migrate_files(paths, Options(project.release[:3], target, write=False), map))


def runs(project: Project, start: str) -> list[Run]:
    """On its own release, and then on each target."""
    return [
        Run(project, start, release)
        for release in (project.release, *map(TARGETS.__getitem__, project.targets))
    ]


def all_runs() -> list[Run]:
    return [
        run for project in projects() for start in project.starts for run in runs(project, start)
    ]
