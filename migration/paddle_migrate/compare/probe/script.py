"""Runs the script as ``python SCRIPT`` would, and starts watching when it imports a framework."""

from __future__ import annotations

import json
import os
import runpy
import sys
import threading
import traceback
from typing import Callable

from . import on_paddle, on_torch
from .patching import ImportHook
from .randomness import undisturbed
from .session import Session


def _after_import(
    session: Session, names: tuple[str, ...], watch: Callable[[Session], bool]
) -> None:
    """``watch`` returns False if it must wait for another of these modules."""
    depth, is_watching = 0, False

    def around(execute: Callable[[], None]) -> None:
        nonlocal depth, is_watching
        depth += 1
        try:
            with undisturbed(), session.journal.deaf():
                execute()
        finally:
            depth -= 1
        if not depth and not is_watching:
            with session.journal.observing():
                is_watching = watch(session)

    ImportHook(names, around)


def _own_traceback(error: BaseException) -> str:
    """The traceback that the script would print alone."""
    here = os.path.dirname(__file__)
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame
        for frame in report.stack
        if not frame.filename.startswith(here)
        and os.path.basename(frame.filename) not in ("runpy.py", "<frozen runpy>")
        and not frame.filename.startswith("<frozen importlib")
    ]
    return "".join(report.format())


def run(plan_path: str) -> None:
    with open(plan_path, encoding="utf-8") as file:
        plan = json.load(file)
    session = Session(plan)
    journal = session.journal
    journal.write("start")
    session.files.watch()
    session.checkpoints.watch()
    session.randomness.watch()
    _after_import(session, ("paddle", "paddle.fluid"), on_paddle.watch)
    _after_import(session, ("torch",), on_torch.watch)
    _after_import(session, ("paddle_ref",), on_torch.watch_reference)
    sys.argv = [plan["script"], *plan["arguments"]]
    sys.path.insert(0, os.path.dirname(os.path.realpath(plan["script"])))
    try:
        runpy.run_path(plan["script"], run_name="__main__")
    except SystemExit as stop:
        if isinstance(stop.code, int) and stop.code:
            journal.end("exited", status=stop.code)
        elif stop.code:
            journal.end("raised", error=str(stop.code))
    except BaseException as error:
        journal.end("raised", error=_own_traceback(error))
    if not journal.count:
        # The training may be in a thread that the script leaves Python to wait for.
        for thread in threading.enumerate():
            if not thread.daemon and thread is not threading.current_thread():
                thread.join()
    journal.end("finished")
