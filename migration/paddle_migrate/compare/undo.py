"""Puts back the files that a run changed, from the copies that the probe kept."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .messages import CannotCompare, say


def _restore(path: Path, copy: Path | None) -> None:
    is_plain = copy is not None and copy.is_file() and not copy.is_symlink()
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif not is_plain or path.is_symlink():
        path.unlink(missing_ok=True)
    if copy is None:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if not is_plain:
        shutil.move(copy, path)
    elif not path.exists() or _stamp(path) != _stamp(copy):
        # Into the same file, which keeps its owner and its other names.
        shutil.copy2(copy, path)


def _stamp(path: Path) -> tuple[int, int]:
    return path.stat().st_mtime_ns, path.stat().st_size


@contextmanager
def undoing() -> Iterator[Path]:
    """Gives the folder for the copies. It is removed only when every file is back."""
    folder = Path(tempfile.mkdtemp(prefix="paddle-migrate-kept-")).absolute()
    try:
        yield folder
    finally:
        log = folder / "log.jsonl"
        lines = log.read_text("utf-8").split("\n")[:-1] if log.exists() else []
        failures = []
        for path, copy in map(json.loads, reversed(lines)):
            try:
                _restore(Path(path), copy and folder / copy)
            except OSError as error:
                failures.append(say("not-restored", path=path, cause=error.strerror, folder=folder))
        if failures:
            raise CannotCompare(failures[0])
        shutil.rmtree(folder)
