"""The files that a gallery page offers."""

import ast
import json
import os
import re
import subprocess
import sys
import zipfile

import pytest
from bs4 import BeautifulSoup

from fluidbridge_docs.gallery_downloads import SOURCES, Download

NAMES = [path.stem for path in sorted(SOURCES.glob("plot_*.py"))]


def page_and_files(site, language, name):
    path = site.html / language / "docs" / "gallery" / f"{name}.html"
    shown = BeautifulSoup(path.read_text("utf-8"), "html.parser").article
    files = [path.parent / link["href"] for link in shown.select(".sphx-glr-download a")]
    return shown, {file.suffix: file for file in files}


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("name", NAMES)
def test_downloads_are_clean_and_say_what_to_install(site, language, name):
    shown, files = page_and_files(site, language, name)
    script, notebook = (files[suffix].read_text("utf-8") for suffix in (".py", ".ipynb"))
    with zipfile.ZipFile(files[".zip"]) as archive:
        packed = {member: archive.read(member).decode() for member in archive.namelist()}
    assert packed == {f"{name}.py": script, f"{name}.ipynb": notebook}

    prose, code = ("".join(cell["source"]) for cell in json.loads(notebook)["cells"])
    assert script.endswith(f'"""\n\n{code}\n')
    assert code.split() == shown.select_one(".highlight-Python").text.split()
    assert "fluidbridge_docs" not in code
    for text in (ast.get_docstring(ast.parse(script)), prose):
        assert not re.search(r"lang::|:\w+:`|====|(?<!`)``(?!`)", text)
        assert bool(re.search("[\u4e00-\u9fff]", text)) == (language == "zh")
        assert shown.h1.text.removesuffix("#") in text
        assert shown.select_one(".highlight-sh").text.strip() in text


def test_the_example_that_reads_recordings_runs_outside_the_checkout(site, tmp_path):
    shown, files = page_and_files(site, "zh", "plot_7_migrated_script")
    done = subprocess.run(
        [sys.executable, "-I", files[".py"]],
        cwd=tmp_path,
        env=os.environ | {"MPLBACKEND": "agg"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert (
        done.stdout.splitlines()[-2:]
        == shown.select_one(".sphx-glr-script-out").text.strip().splitlines()[-2:]
    )


def test_what_to_install_follows_from_the_imports(tmp_path):
    header = '"""\nTitle\n=====\n\nWords.\n"""\n'
    (path := tmp_path / "plot.py").write_text(
        f"{header}import os, torch\nfrom sklearn import svm\n"
    )
    assert Download.read(path, "en").install.endswith('.whl[torch]" scikit-learn')
    path.write_text(f"{header}import pandas\n")
    with pytest.raises(ValueError, match="how to install pandas"):
        Download.read(path, "en")
