"""One run of ``paddle-migrate fix``: find, migrate, write, report."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from ..errors import CannotHandle
from ..project import write
from ..project.journal import Journal
from ..project.mirror import Mirror
from ..project.run import migrate_files
from ..releases import SOURCES, TARGETS
from ..results import Options, Result, migrate_bytes
from ..text import files
from . import report, streams, workers
from .report import Run
from .words import WORDS


def run(arguments: argparse.Namespace) -> int:
    """Raises CannotHandle if the job as a whole cannot be done."""
    sources = [Path(name) for name in arguments.paths if name != "-"]
    piped = len(sources) < len(arguments.paths)
    # When stdout carries the new code, the report must not mix with it.
    out = sys.stderr if arguments.write and piped else sys.stdout
    if out is None or sys.stdout is None:
        raise CannotHandle(
            "cannot print the report: the output is closed", "无法打印报告：输出已关闭"
        )
    if arguments.output and (arguments.write or piped):
        raise CannotHandle(
            "--output cannot be used with --write or with standard input",
            "--output 不能与 --write 或标准输入同时使用",
        )
    if arguments.release and SOURCES[arguments.release] > TARGETS[arguments.target]:
        raise CannotHandle(
            f"cannot migrate from {arguments.release} back to {arguments.target}",
            f"无法从 {arguments.release} 迁回 {arguments.target}",
        )
    mirror = Mirror(sources, arguments.output) if arguments.output else None
    paths, skipped = files.discover(sources)
    entries = tuple(_entry(script, paths) for script in arguments.entries)
    if arguments.report:
        _check_report(arguments.report, paths, arguments.output)
    is_unfinished = not arguments.write and _warn_of_unfinished(paths, arguments.language)
    if arguments.write and _recover(paths, arguments.language):
        paths = files.discover(sources)[0]

    options = Options(arguments.release, arguments.target, arguments.write or bool(mirror), entries)
    first = [_from_stdin(options)] if piped else []
    results = _migrate(paths, options)
    done = Run(results, skipped, arguments.language, options.write)
    journals = _write(done, paths, options, mirror) if options.write else []
    done.results[:0] = first
    _deliver(done, arguments, out, journals, mirror)
    return max(report.exit_status(done.results), is_unfinished)


def _entry(script: Path, paths: Sequence[Path]) -> Path:
    real = os.path.realpath(script)
    for path in paths:
        if os.path.realpath(path) == real and os.path.isfile(path):
            return path
    if not os.path.isfile(script):
        raise CannotHandle(
            f"--entry {script}: there is no such file; give its path from the current folder",
            f"--entry {script}：文件不存在，请给出相对于当前目录的路径",
        )
    raise CannotHandle(
        f"--entry {script} is not among the files to migrate; give it as a PATH too",
        f"--entry {script} 不在待迁移的文件中，请同时把它作为 PATH 传入",
    )


def _check_report(target: Path, paths: Sequence[Path], output: Path | None) -> None:
    real = Path(os.path.realpath(target))
    exists = os.path.exists(target)
    if {target.suffix, real.suffix} & set(files.MAX_BYTES) or (
        exists and any(os.path.exists(path) and target.samefile(path) for path in paths)
    ):
        raise CannotHandle(
            f"--report {target} names a source file", f"--report {target} 指向的是源文件"
        )
    if output and str(real.parent) == os.path.realpath(output) and not os.path.exists(output):
        return
    try:
        if not exists:
            real.touch(exist_ok=False)
            real.unlink()
        elif not target.is_fifo():  # Opening one would wait for its reader.
            target.open("ab").close()
    except OSError as error:
        raise _cannot_save(target, error) from None


def _cannot_save(target: Path, error: OSError) -> CannotHandle:
    return CannotHandle(
        f"cannot write the report to {target}: {error.strerror}",
        f"无法把报告写入 {target}：{error.strerror}",
    )


def _warn_of_unfinished(paths: Sequence[Path], language: str) -> bool:
    if journal := write.unfinished(paths):
        streams.say(WORDS[language]["unfinished"].format(journal))
    return bool(journal)


def _recover(paths: Sequence[Path], language: str) -> bool:
    if recovery := write.recover(paths):
        streams.say(WORDS[language]["restored"].format(len(recovery.restored)))
        for path in recovery.edited:
            streams.say(WORDS[language]["edited"].format(path))
    return bool(recovery)


def _from_stdin(options: Options) -> Result:
    data = sys.stdin.buffer.read() if sys.stdin else b""
    try:
        limit = files.size_limit("-.ipynb" if data.lstrip().startswith(b"{") else "-")
        result, data = migrate_bytes("<stdin>", files.check_size(data, limit), options)
    except CannotHandle as error:
        result = Result("<stdin>", error=error)
    if options.write:
        streams.emit(sys.stdout, data)
        result.written = bool(result.diff)
    return result


def _migrate(paths: Sequence[Path], options: Options) -> list[Result]:
    with workers.mapper(len(paths)) as mapper:
        return list(migrate_files(paths, options, mapper)) if paths else []


def _write(
    done: Run, paths: Sequence[Path], options: Options, mirror: Mirror | None
) -> list[Journal]:
    changes = [
        write.Change(result.path, result.old, result.new)
        for result in done.results
        if result.path and result.new is not None and not result.error
    ]
    places = {r.path: mirror.place(r.path) for r in done.results if mirror and r.path}
    journals = []
    try:
        for result in done.results:
            if result.error and result.path and write.is_compat(result.path):
                raise write.NotWritten({result.path: result.error})
        if mirror:
            done.skipped += mirror.write(changes)
            done.copy = mirror.folder
        else:
            journals = write.apply(changes)
    except write.NotWritten as failure:
        # The findings must give places in the files as they still are.
        done.results, done.held_back = _migrate(paths, options._replace(write=False)), True
        by_path = {result.path: result for result in done.results}
        for path, cause in failure.causes.items():
            if path not in by_path:
                done.results.append(by_path.setdefault(path, Result(str(path))))
            by_path[path].error = cause
        return []
    for result in done.results:
        result.written = result.new is not None and not result.error
        if result.path and places and not result.error:
            result.name = str(places[result.path])
    return journals


def _deliver(
    done: Run,
    arguments: argparse.Namespace,
    out: TextIO,
    journals: Sequence[Journal],
    mirror: Mirror | None,
) -> None:
    """The journals go once the findings are safe, in the report file or on the output."""
    as_json = arguments.format == "json"
    body = report.as_json(done) if as_json else report.findings(done)
    ending = "" if as_json else report.summary(done)
    failures = []
    try:
        if arguments.report:
            try:
                arguments.report.write_bytes((body + ending).encode())
            except OSError as error:
                failures.append(_cannot_save(arguments.report, error))
        if as_json or not streams.is_stderr(out):
            streams.warn("".join(report.failures(done)))
        try:
            _print(out, body, ending, () if as_json or done.writes else done.results)
        except OSError as error:
            failures.append(
                CannotHandle(
                    f"cannot print the report: {error.strerror}", f"无法打印报告：{error.strerror}"
                )
            )
        is_lost = len(failures) == 1 + bool(arguments.report)
        with suppress(OSError):  # What stays is found by the next run.
            for journal in () if is_lost else journals:
                journal.remove()
            if mirror and done.copy:
                mirror.finish()
    finally:
        for journal in journals:
            journal.file.close()
    if failures:
        en, zh = "; ".join(f.en for f in failures), "；".join(f.zh for f in failures)
        if is_lost and journals:
            en += ". The files were written; run the same command again to get the findings"
            zh += "。文件已写入；再次运行同一条命令即可得到报告"
        raise CannotHandle(en, zh)


def _print(out: TextIO, body: str, ending: str, changed: Sequence[Result]) -> None:
    """A terminal shows the end of the output, and a pager or a file its start. Either way, the
    findings go where the reader looks first. patch passes over them."""
    if out.isatty():
        diff = "".join(map(streams.diff_to_read, changed))
        streams.emit(out, diff + "\n" * bool(diff) + body + ending)
        return
    streams.emit(out, body)
    for result in changed:
        streams.emit(out, streams.diff_to_apply(result))
    streams.emit(out, ending)
