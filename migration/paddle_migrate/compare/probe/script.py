"""Runs the script as ``python SCRIPT`` would, and starts watching once it has imported Paddle."""

from __future__ import annotations

import importlib.machinery
import json
import os
import runpy
import sys
import threading
import traceback
from typing import Any, Callable

from . import chance, clips
from .dygraph import Dygraph
from .journal import Journal
from .patching import find
from .static import Static
from .weights import Weights


class _AfterPaddle:
    """An import hook. Before 2.0, ``import paddle`` need not import fluid, so it waits for both."""

    def __init__(self, action: Callable[[], None]) -> None:
        self.action, self.depth = action, 0

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in ("paddle", "paddle.fluid"):
            return None
        spec: Any = importlib.machinery.PathFinder.find_spec(name, path)
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def exec_module(module: Any) -> None:
            self.depth += 1
            try:
                with chance.undisturbed():
                    execute(module)
            finally:
                self.depth -= 1
            ready = "paddle.fluid" in sys.modules or "paddle.base" in sys.modules
            if ready and not self.depth and self in sys.meta_path:
                sys.meta_path.remove(self)
                self.action()

        spec.loader.exec_module = exec_module
        return spec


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
    journal = Journal(plan["journal"], plan["steps"])
    journal.write("start")
    weights = Weights(journal, plan)

    def watch() -> None:
        with journal.observing():
            journal.write("paddle", version=str(find("paddle.__version__")))
            chance.watch_paddle(journal)
            clips.watch(journal)
            Dygraph(journal, weights).watch()
            Static(journal, weights).watch()

    chance.seed_python(journal)
    sys.meta_path.insert(0, _AfterPaddle(watch))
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
