"""What `fix` makes of a program."""

import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from paddle_migrate import helpers
from paddle_migrate.project.run import migrate_files
from paddle_migrate.results import Options

from .program import Line
from .runs import Files, write_files


class Migrated(NamedTuple):
    files: Files
    findings: list[tuple[Line, str]]
    """Those to review or to mend by hand, by their lines in the old files."""

    @property
    def helpers(self) -> set[str]:
        code = b"\n".join(data for name, data in self.files.items() if name.endswith(".py"))
        return set(re.findall(r"(?m)^(?:def|class) (\w+)", code.decode())) & helpers.homes().keys()


def migrated(files: Files, release: str, target: str) -> Migrated:
    options = Options(release.rpartition(".")[0], target, write=False)
    new = dict(files)
    findings: list[tuple[Line, str]] = []
    with tempfile.TemporaryDirectory() as folder:
        write_files(files, Path(folder))
        for result in migrate_files(sorted(Path(folder).rglob("*.py")), options, map):
            name = Path(result.name).relative_to(folder).as_posix()
            if result.new is not None:
                new[name] = result.new
            to_read = (at for at in result.findings if at.finding.kind != "rewritten")
            findings += ((Line(name, at.line), at.finding.key) for at in to_read)
    return Migrated(new, findings)
