"""Keeps slow results between builds, and notices when the code or data behind the pages changes."""

import hashlib
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.typing import ExtensionMetadata

ROOT = Path(__file__).parents[3]
_MIGRATION = ("migration/paddle_migrate", "migration/proof", "docs/_ext")
_EVERYTHING = (
    *_MIGRATION,
    "api_reference",
    "conformance_tests/paddle_conform",
    "docs/errors",
    "docs/first_example",
    "reference_impl/paddle_ref",
)
_PAGES = (".md", ".rst", ".pyc")
Result = TypeVar("Result")


def fingerprint(*folders: str) -> str:
    """It changes when any file in them, other than a page, is added, edited or removed."""
    paths = (path for folder in folders for path in (ROOT / folder).rglob("*.*"))
    files = [(str(path), path.stat()) for path in paths if path.suffix not in _PAGES]
    states = sorted((name, state.st_size, state.st_mtime_ns) for name, state in files)
    return hashlib.sha256(repr(states).encode()).hexdigest()[:16]


def remembered(env: BuildEnvironment, compute: Callable[[], Result]) -> Result:
    """For what runs the migration tool. The result must hold both languages, which share it."""
    folder = Path(env.doctreedir).parent / "remembered"
    name = f"{compute.__module__}.{compute.__name__}"
    path = folder / f"{name}-{fingerprint(*_MIGRATION)}.pickle"
    if path.exists():
        kept: Result = pickle.loads(path.read_bytes())
        return kept
    result = compute()
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.glob(f"{name}-*"):
        stale.unlink()
    unfinished = path.with_suffix(".part")
    unfinished.write_bytes(pickle.dumps(result))
    unfinished.replace(path)
    return result


def setup(app: Sphinx) -> ExtensionMetadata:
    # Directives read code and recordings that Sphinx does not know of. If one of those changes,
    # this value does, and every page is read again.
    app.add_config_value("sources_fingerprint", fingerprint(*_EVERYTHING), "env")
    return {"parallel_read_safe": True, "parallel_write_safe": True}
