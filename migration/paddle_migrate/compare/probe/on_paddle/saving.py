"""The files that Paddle writes from C++, and the checkpoints that it reads."""

from __future__ import annotations

from typing import Any

from ..patching import find_all, wrap_everywhere
from ..session import Session
from .homes import core

_SUFFIXES = (".pdmodel", ".json", ".pdiparams", ".pdiparams.info")


def watch(session: Session) -> None:
    files = session.files

    def saving(position: int, name: str, suffixes: tuple[str, ...]) -> Any:
        def around(original: Any, *args: Any, **kwargs: Any) -> Any:
            path = args[position] if len(args) > position else kwargs.get(name)
            for suffix in suffixes if isinstance(path, str) else ():
                files.keep(f"{path}{suffix}")
            return original(*args, **kwargs)

        return around

    for name in ("_save_dygraph_dict", "_save_static_dict"):
        files.before(core("core"), name, lambda path, *_: files.keep(path))
    hooks = {
        "paddle.save": saving(1, "path", ("",)),
        "paddle.jit.save": saving(1, "path", _SUFFIXES),
        "paddle.static.save": saving(1, "model_path", _SUFFIXES),
        "paddle.static.save_inference_model": saving(0, "path_prefix", _SUFFIXES),
        "paddle.load": session.checkpoints.reading,
    }
    pairs = [(found, around) for name, around in hooks.items() for found in find_all(name)]
    wrap_everywhere(session.journal, "paddle", pairs)
