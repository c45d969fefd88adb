import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


class Site:
    """Both languages, built afresh with warnings as errors."""

    def __init__(self, folder):
        self.html = folder / "html"
        self._doctrees = folder / "doctrees"
        for language in ("en", "zh"):  # In turn: they share one run of the gallery.
            options = ["-qW", "-d", self._doctrees / language, ROOT, self.html / language]
            done = subprocess.run(
                [sys.executable, "-m", "sphinx", *options],
                env={**os.environ, "FLUIDBRIDGE_LANGUAGE": language},
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, done.stderr
        shutil.copy(ROOT / "docs" / "_templates" / "entry.html", self.html / "index.html")

    def doctree(self, language, page):
        return pickle.loads((self._doctrees / language / f"{page}.doctree").read_bytes())


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("site"))
