"""Migrating one file, from its bytes to what the report needs."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from .engine import Mask, planned
from .errors import CannotHandle
from .findings import Finding
from .helpers import Helper
from .project.plan import Plan, lone_plan
from .releases import TARGETS
from .text import diffs, files, notebook
from .text.source import NEWLINE

Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
"""Like ``map``, perhaps over several processes."""


class Options(NamedTuple):
    release: str | None
    target: str
    write: bool
    """Whether positions are those of the new text."""
    entries: tuple[Path, ...] = ()
    """If any, only the findings that these scripts can reach are listed."""


class Located(NamedTuple):
    finding: Finding
    line: int
    column: int
    cell: int | None
    distance: int | None = None
    """From the nearest entry script: the lower, the surer that the line runs. None if unreached."""


@dataclass
class Result:
    name: str
    findings: list[Located] = field(default_factory=list)
    diff: str = ""
    encoding: str = "utf-8"
    written: bool = False
    error: CannotHandle | None = None
    path: Path | None = None
    old: bytes | None = None
    """With ``new``, only if the file is to change. None for a file that is to be created."""
    new: bytes | None = None
    helpers: tuple[Helper, ...] = ()
    """Those that it takes from the project's module of helpers."""
    is_taken_as_current: bool = False


class Task(NamedTuple):
    path: Path
    plan: Plan | None
    """None if there is nothing to do."""
    distances: Mapping[str, int]
    """Of its units that an entry script reaches."""


def migrate_file(task: Task, options: Options) -> Result:
    try:
        old = files.read(task.path)
    except CannotHandle as error:
        return Result(str(task.path), error=error, path=task.path)
    result, new = migrate_bytes(str(task.path), old, options, task)
    result.path = task.path
    if new != old:
        result.old, result.new = old, new
    return result


def migrate_bytes(
    name: str, data: bytes, options: Options, task: Task | None = None
) -> tuple[Result, bytes]:
    """Whatever goes wrong becomes the result's error, and the bytes come back unchanged."""
    try:
        return _migrate(name, data, options, task)
    except CannotHandle as error:
        return Result(name, error=error), data
    except MemoryError:
        return Result(name, error=CannotHandle("out of memory", "内存不足")), data
    except Exception as error:  # One file must not stop the rest.
        cause = f"{type(error).__name__}: {error}"
        fault = CannotHandle(
            f"paddle-migrate failed on it ({cause}); please report this",
            f"paddle-migrate 处理该文件时出错（{cause}），请向我们反馈",
        )
        return Result(name, error=fault), data


def text_of(name: str, data: bytes) -> tuple[str, Mask]:
    """A file's code, and what blanks out the parts that are not Python."""
    raw = files.decode(data)[0]
    book = _notebook(name, raw)
    return (book.text, notebook.mask) if book else (raw, str)


def created(path: Path, old: bytes | None, text: str | None, new: str, encoding: str) -> Result:
    """The result for a file that the tool writes whole."""
    result = Result(str(path), path=path, encoding=encoding.removesuffix("-sig"))
    if new != text:
        result.old, result.new = old, new.encode(encoding)
        result.diff = diffs.unified(str(path), text, new)
    return result


def _notebook(name: str, raw: str) -> notebook.Notebook | None:
    return notebook.Notebook(raw) if name.endswith(".ipynb") or _is_notebook(raw) else None


def _migrate(name: str, data: bytes, options: Options, task: Task | None) -> tuple[Result, bytes]:
    raw, encoding = files.decode(data)
    book = _notebook(name, raw)
    plan = (task and task.plan) or lone_plan(options.release)
    if book and not plan.runs_with_old_code and not re.search("fluid|paddle|grad_clip", book.text):
        return Result(name), data  # It may not even be Python.
    if book:
        book.check()
    old = book.text if book else raw
    new, findings, trace, helpers, is_current = planned(
        old, plan, TARGETS[options.target], notebook.mask if book else str
    )
    result = Result(name, helpers=helpers, is_taken_as_current=is_current)
    known = task.distances if task else {}
    far = ((f, known[unit] + more if unit in known else None) for f, (unit, more) in findings)
    listed = [(f, distance) for f, distance in far if distance is not None or not options.entries]
    result.findings = _locate(listed, new if options.write else old, book, options)
    if new == old:
        return result, data
    if book:
        cells = zip(book.numbers, book.cells, notebook.split(new), strict=True)
        result.diff = "".join(
            diffs.unified(f"{name}:cell {n}", f"{a}\n", f"{b}\n") for n, a, b in cells
        )
        return result, book.with_text(new).encode(encoding)
    bom = "\ufeff" * (encoding == "utf-8-sig")
    result.encoding = encoding.removesuffix("-sig")
    result.diff = diffs.unified(
        name, bom + old, bom + new, lambda at: at and trace.forward(at - len(bom)) + len(bom)
    )
    return result, new.encode(encoding)


def _locate(
    findings: Iterable[tuple[Finding, int | None]],
    text: str,
    book: notebook.Notebook | None,
    options: Options,
) -> list[Located]:
    """Positions are those of the file as it is when the run ends."""
    lines = [0, *(match.end() for match in NEWLINE.finditer(text))]
    cells = notebook.cell_starts(text) if book else [0]
    located = []
    for finding, distance in findings:
        offset = finding.new_offset if options.write else finding.offset
        index = max(bisect_right(cells, offset) - 1, 0)
        offset = max(offset, cells[index])
        line = bisect_right(lines, offset)
        first = bisect_right(lines, cells[index])
        cell = book.numbers[index] if book else None
        column = offset - lines[line - 1] + 1
        located.append(Located(finding, line - first + 1, column, cell, distance))
    return sorted(located, key=lambda at: (at.cell or 0, at.line, at.column))


def _is_notebook(text: str) -> bool:
    return bool(re.match(r'\s*\{\s*"(cells|metadata|nbformat)"\s*:', text))
