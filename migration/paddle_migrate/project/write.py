"""Changing a project's files in place: all of them, or none.

Every file is checked, a journal is saved, and the new bytes go to drafts. Only then do the drafts
take the files' places. The journal stays until the findings have been delivered, since a finding
about a rewritten line cannot be made again from the new text.
"""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ..errors import CannotHandle
from ..helpers import COMPAT
from . import journal
from .journal import Entry, Journal

_DRAFT = ".paddle-migrate-draft-"


class Change(NamedTuple):
    path: Path
    old: bytes | None
    new: bytes


class NotWritten(Exception):
    """No file has changed, because of these."""

    def __init__(self, causes: dict[Path, CannotHandle]) -> None:
        super().__init__(causes)
        self.causes = causes


class Recovery(NamedTuple):
    restored: list[Path]
    edited: list[Path]
    """Since the interrupted run, and so left as they are."""


def is_compat(path: Path) -> bool:
    """The module of helpers has a number if its plain name was taken."""
    return bool(re.fullmatch(rf"{COMPAT}(_\d+)?\.py", path.name))


def is_scratch(name: str) -> bool:
    return name.startswith((_DRAFT, journal.PREFIX))


def apply(changes: Iterable[Change]) -> list[Journal]:
    """The caller removes the journals when the report is out."""
    # No file may import a helper that is not there yet.
    ordered = sorted(changes, key=lambda change: not is_compat(change.path))
    real = {Path(os.path.realpath(change.path)): change for change in ordered}
    causes: dict[Path, CannotHandle] = {}
    for path, change in real.items():
        try:
            with _blaming(change):
                _check(path, change)
        except NotWritten as failure:
            causes |= failure.causes
    if causes:
        raise NotWritten(causes)
    journals = []
    try:
        for folder, paths in _homes(list(real)):
            entries = [Entry(p, real[p].old, journal.digest(real[p].new)) for p in paths]
            with _blaming(real[paths[0]]):
                journals.append(journal.create(folder, entries))
        for path, change in real.items():
            with _blaming(change):
                _write_draft(path, change.new)
        for path, change in real.items():
            with _blaming(change):
                _check(path, change)
                os.replace(_draft(path), path)
        for folder in {path.parent for path in real}:
            journal.sync(folder)
    except BaseException:
        _undo(journals, is_late=False)
        raise
    return journals


@contextmanager
def _blaming(change: Change) -> Iterator[None]:
    try:
        yield
    except CannotHandle as error:
        raise NotWritten({change.path: error}) from None
    except OSError as error:
        cause = CannotHandle(f"cannot write it: {error.strerror}", f"无法写入：{error.strerror}")
        raise NotWritten({change.path: cause}) from None


def _is_writable(path: Path) -> bool:
    """root may write anything, but should still respect a read-only mode."""
    return bool(path.stat().st_mode & 0o222) and os.access(path, os.W_OK)


def _check(path: Path, change: Change) -> None:
    if os.path.lexists(change.path) if change.old is None else _content(path) != change.old:
        raise CannotHandle("it changed while it was migrated", "文件在迁移过程中被改动了")
    if change.old is not None and not _is_writable(path):
        raise CannotHandle("it is read-only", "文件是只读的")
    if not _is_writable(path.parent):
        raise CannotHandle("its folder is read-only", "所在目录是只读的")


def _content(path: Path) -> bytes | None:
    """None unless it is a regular file that no link leads to."""
    return path.read_bytes() if path.is_file() and os.path.realpath(path) == str(path) else None


def _homes(paths: list[Path]) -> Iterator[tuple[Path, list[Path]]]:
    """A journal lies above its files. Where their common folder is closed to us, each branch
    gets its own."""
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    shared = tuple(level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels))
    if shared and (_is_writable(Path(*shared)) or any(p.parent.parts == shared for p in paths)):
        yield Path(*shared), paths
        return
    branches = defaultdict(list)
    for path in paths:
        branches[path.parts[len(shared)]].append(path)
    for branch in branches.values():
        yield from _homes(branch)


def _draft(path: Path) -> Path:
    return path.with_name(_DRAFT + journal.digest(os.fsencode(path.name))[:16])


def _write_draft(path: Path, data: bytes) -> None:
    """With the mode and owner of the file that it will replace."""
    draft = _draft(path)
    draft.unlink(missing_ok=True)
    with draft.open("xb") as file:
        if path.exists():
            if hasattr(os, "chown"):
                with suppress(OSError):  # Only root can give a file away.
                    os.chown(draft, path.stat().st_uid, path.stat().st_gid)
            shutil.copymode(path, draft)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _holds_new(entry: Entry) -> bool:
    data = _content(entry.path)
    return data is not None and journal.digest(data) == entry.new_hash


def _undo(journals: Sequence[Journal], is_late: bool) -> Recovery:
    entries = [entry for each in journals for entry in each.entries]
    try:
        for entry in entries:
            if os.path.realpath(entry.path.parent) == str(entry.path.parent):
                _draft(entry.path).unlink(missing_ok=True)
        changed = [entry for entry in entries if _content(entry.path) not in (entry.old, None)]
        edited = [entry.path for entry in changed if not _holds_new(entry)]
        restored = []
        for entry in sorted(changed, key=lambda entry: is_compat(entry.path)):
            # A file that was edited after it was migrated may import the helpers.
            if not _holds_new(entry) or (is_late and edited and is_compat(entry.path)):
                continue
            if entry.old is None:
                entry.path.unlink()
            else:
                _write_draft(entry.path, entry.old)
                os.replace(_draft(entry.path), entry.path)
            restored.append(entry.path)
        for folder in {path.parent for path in restored}:
            journal.sync(folder)
        for each in journals:
            each.remove()
    except OSError as error:
        raise CannotHandle(
            f"cannot undo an unfinished --write ({error}); fix that, and run it again",
            f"无法撤销未完成的 --write（{error}）；请排除故障后重新运行",
        ) from None
    finally:
        for each in journals:
            each.file.close()
    return Recovery(restored, edited)


@contextmanager
def _journals(files: set[Path], folders: set[Path]) -> Iterator[list[Journal]]:
    """Those that concern any of the files, or were cut short."""
    found: list[Journal] = []
    try:
        found.extend(journal.find(folders))
        yield [j for j in found if not j.entries or any(e.path in files for e in j.entries)]
    finally:
        for each in found:
            each.file.close()


def _reach(paths: Iterable[Path]) -> tuple[set[Path], set[Path]]:
    files = {Path(os.path.realpath(path)) for path in paths}
    folders = {file.parent for file in files}
    return files, folders.union(*(folder.parents for folder in folders))


def unfinished(paths: Iterable[Path]) -> Path | None:
    """The journal of a write to these files that did not end."""
    with _journals(*_reach(paths)) as found:
        return next((each.path for each in found if each.entries), None)


def recover(paths: Iterable[Path]) -> Recovery | None:
    """Undo an interrupted write. A journal may have come with the tree, so it is obeyed only
    for files that this run may change anyway."""
    files, folders = _reach(paths)
    with _journals(files, folders) as found:
        mine = []
        for each in found:
            if each.lock():
                mine.append(each)
            elif each.entries:
                raise CannotHandle(
                    f"another run is writing in {each.path.parent}",
                    f"另一个 paddle-migrate 进程正在写入 {each.path.parent}",
                )
            for entry in each.entries:
                is_helpers = is_compat(entry.path) and entry.path.parent in folders
                if entry.path not in files and not is_helpers and _holds_new(entry):
                    raise CannotHandle(
                        f"an interrupted --write also changed {entry.path}; run it again with "
                        f"the same paths, or delete {each.path} to keep the files as they are",
                        f"一次被中断的 --write 还修改了 {entry.path}；请用相同的路径重新运行，"
                        f"或删除 {each.path} 以保持现状",
                    )
        recovery = _undo(mine, is_late=True)
        return recovery if any(each.entries for each in mine) else None
