"""Writing a file so that an interruption leaves the old one whole."""

import os
from pathlib import Path

from .errors import CannotRun


def replace_file(path: Path, text: str) -> None:
    try:
        if path.exists() and not path.is_file():  # /dev/stdout, say, which must not be replaced.
            path.write_text(text, encoding="utf-8")
            return
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.{os.getpid()}")
        try:
            draft.write_text(text, encoding="utf-8", newline="\n")
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise CannotRun(f"cannot write {path}: {error.strerror}") from None
