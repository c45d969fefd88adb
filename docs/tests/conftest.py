import os
import pickle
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
        builds = [
            subprocess.Popen(
                [
                    *(sys.executable, "-m", "sphinx", "-qW", "-d", self._doctrees / language),
                    *(ROOT, self.html / language),
                ],
                env={**os.environ, "FLUIDBRIDGE_LANGUAGE": language},
                stderr=subprocess.PIPE,
                text=True,
            )
            for language in ("en", "zh")
        ]
        said = [build.communicate()[1] for build in builds]
        assert [build.returncode for build in builds] == [0, 0], "".join(said)

    def doctree(self, language, page):
        return pickle.loads((self._doctrees / language / f"{page}.doctree").read_bytes())


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("site"))
