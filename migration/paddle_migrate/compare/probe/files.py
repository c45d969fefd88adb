"""Keeps what the script is about to overwrite or delete, so that compare can put it back.

Each line of the log is a path and the name of its copy, or null if the path did not exist. Forked
data workers write to the same log.
"""

from __future__ import annotations

import builtins
import functools
import glob
import io
import json
import os
import pathlib
import re
import shlex
import shutil
import subprocess
import threading
from typing import Any, Callable, Iterator

from .patching import arguments

_WRITES = os.O_WRONLY | os.O_RDWR | os.O_TRUNC | os.O_CREAT
_CHANGING_COMMANDS = ("rm", "rmdir", "mv", "mkdir", "touch", "tee")
_COPYING_COMMANDS = ("cp", "ln")


def _paths_of_command(command: Any) -> Iterator[str]:
    """What a shell command plainly changes. Scripts often run ``rm -rf`` on a checkpoint."""
    text = command if isinstance(command, str) else " ".join(map(shlex.quote, map(str, command)))
    yield from re.findall(r">\s*([^\s;&|]+)", text)
    for part in re.split(r"[;&|\n]+", text):
        try:
            program, *words = shlex.split(part)
        except ValueError:
            continue
        words = [os.path.expanduser(os.path.expandvars(w)) for w in words if w[:1] not in "->"]
        if os.path.basename(program) in _COPYING_COMMANDS:
            words = words[-1:]
        elif os.path.basename(program) not in _CHANGING_COMMANDS:
            continue
        for word in words:
            yield from glob.glob(word) or [word]


class Files:
    def __init__(self, own_folder: str, kept_folder: str) -> None:
        self._folder = kept_folder
        self._ignored = ("/dev/", "/proc/", "/sys/", os.path.realpath(own_folder) + os.sep)
        # Downloads stay, or each run would fetch its data set again.
        cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        self._cache = os.path.realpath(cache) + os.sep
        self._kept: set[str] = set()
        self._lock = threading.RLock()
        self._is_copying = False

    def _is_kept(self, path: str) -> bool:
        return path in self._kept or any(str(p) in self._kept for p in pathlib.Path(path).parents)

    def is_from_before(self, path: Any) -> bool:
        """Whether it is a file that this run has not written."""
        is_file = isinstance(path, (str, os.PathLike)) and os.path.exists(path)
        return is_file and not self._is_kept(os.path.realpath(path))

    def keep(self, given: Any, follow: bool = True) -> None:
        """``follow`` is for a write, which goes through a link. A removal takes the link itself."""
        if not isinstance(given, (str, bytes, os.PathLike)) or not os.fspath(given):
            return
        path = os.path.abspath(os.fsdecode(given))
        folder, name = os.path.split(path)
        path = os.path.realpath(path) if follow else os.path.join(os.path.realpath(folder), name)
        with self._lock:
            if self._is_copying or path.startswith(self._ignored) or self._is_kept(path):
                return
            self._is_copying = True
            try:
                self._log(path)
            finally:
                self._is_copying = False

    def _log(self, path: str) -> None:
        copy = None
        if os.path.islink(path) or os.path.isfile(path) or os.path.isdir(path):
            copy = f"{os.getpid()}-{len(self._kept)}"
            target = os.path.join(self._folder, copy)
            if os.path.isdir(path) and not os.path.islink(path):
                shutil.copytree(path, target, symlinks=True)
            else:
                shutil.copy2(path, target, follow_symlinks=False)
        elif os.path.exists(path):  # A pipe or a device.
            return
        elif path.startswith(self._cache) or "__pycache__" in path:
            self._kept.add(path)
            return
        while copy is None and not os.path.lexists(os.path.dirname(path)):
            path = os.path.dirname(path)
        with open(os.path.join(self._folder, "log.jsonl"), "a", encoding="utf-8") as log:
            log.write(json.dumps([path, copy]) + "\n")
        self._kept.add(path)

    def before(self, owner: Any, name: str, action: Callable[..., None]) -> None:
        original = getattr(owner, name, None)
        if original is None:
            return

        def guarded(*args: Any, **kwargs: Any) -> Any:
            # Only shutil.rmtree passes folders by number, and its whole tree is kept already.
            if all(value is None for key, value in kwargs.items() if key.endswith("dir_fd")):
                action(*args, **kwargs)
            return original(*args, **kwargs)

        # Like a built-in function, a partial does not turn into a method inside a class.
        setattr(owner, name, functools.update_wrapper(functools.partial(guarded), original))

    def watch(self) -> None:
        def opening(file: Any = None, mode: Any = "r", *_: Any, **__: Any) -> None:
            if set(str(mode)) & set("wax+"):
                self.keep(file)

        def opening_by_flags(path: Any = None, flags: int = 0, *_: Any, **__: Any) -> None:
            if flags & _WRITES and not os.path.isdir(path):
                self.keep(path)

        def making(path: Any = None, *_: Any, **__: Any) -> None:
            if path is not None and not os.path.lexists(path):
                self.keep(path)

        def removing(path: Any = None, *_: Any, **__: Any) -> None:
            self.keep(path, follow=False)

        def moving(src: Any = None, dst: Any = None, *_: Any, **__: Any) -> None:
            removing(src)
            removing(dst)

        def linking(src: Any = None, dst: Any = None, *_: Any, **__: Any) -> None:
            making(dst)

        def running(command: Any = "", folder: Any = None) -> None:
            for path in _paths_of_command(command):
                if not os.path.isdir(path) or "mkdir" not in str(command) or "rm" in str(command):
                    removing(os.path.join(folder or "", path))

        actions: dict[str, Callable[..., None]] = {"open": opening_by_flags, "mkdir": making}
        actions.update(dict.fromkeys(("remove", "unlink", "rmdir"), removing))
        actions.update(rename=moving, replace=moving, link=linking, symlink=linking)
        for name, action in actions.items():
            self.before(os, name, action)
            # Up to Python 3.10, pathlib holds its own references to these.
            accessor = getattr(pathlib, "_NormalAccessor", None)
            if getattr(accessor, name, None) is getattr(os, name).__wrapped__:
                setattr(accessor, name, getattr(os, name))
        for module in (builtins, io):
            self.before(module, "open", opening)
        if getattr(accessor, "open", None) is io.open.__wrapped__:  # type: ignore[attr-defined]
            setattr(accessor, "open", io.open)  # noqa: B010
        self.before(shutil, "rmtree", removing)
        self.before(os, "system", running)
        start = subprocess.Popen.__init__

        def starting(*args: Any, **kwargs: Any) -> None:
            given = arguments(start, args, kwargs)
            if isinstance(given.get("args"), (str, list, tuple)):
                running(given["args"], given["cwd"])
            start(*args, **kwargs)

        subprocess.Popen.__init__ = starting  # type: ignore[method-assign]
