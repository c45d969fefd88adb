"""From the built site to a finished comparison, as a new reader goes."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from importlib.metadata import distribution
from pathlib import Path
from types import SimpleNamespace

import pytest
from bs4 import BeautifulSoup
from docutils import nodes
from sphinx.errors import ConfigError
from sphinx.testing.util import SphinxTestApp

from fluidbridge_docs import first_example, packages
from paddle_conform import oracles
from paddle_conform.oracles import recipe
from paddle_conform.releases import RELEASES, named

PROJECT = tomllib.loads((packages.ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def commands(site, page):
    blocks = site.doctree("en", page).findall(nodes.literal_block)
    return [line for b in blocks if b.get("language") == "sh" for line in b.astext().splitlines()]


def article(site, language, page):
    html = (site.html / language / f"{page}.html").read_text("utf-8")
    return BeautifulSoup(html, "html.parser").article


def offered(site, page, ending):
    link = article(site, "en", page).select_one(f'a[href$="{ending}"]')
    return (site.html / "en" / page).parent / link["href"]


def stand_in_for_pypi(folder):
    """Wheels of the declared dependencies alone, packed from those that are installed here."""
    folder.mkdir()
    for requirement in PROJECT["dependencies"]:
        found = distribution(re.match(r"[\w-]+", requirement)[0])
        name = f"{found.name.replace('-', '_')}-{found.version}-py3-none-any.whl"
        with zipfile.ZipFile(folder / name, "w") as wheel:
            for file in found.files:
                if not {"..", "__pycache__", "tests"} & set(file.parts):
                    wheel.write(file.locate(), file.as_posix())
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(folder), "PIP_COMPILE": "0"}


def is_installed(release):
    return oracles.launcher(named(release)).exists()


def test_the_guide_works_from_its_first_line_to_compare(site, tmp_path):
    """Where the old release is not installed, the migrated script is compared with itself."""
    work = tmp_path / "work"
    (work / "src").mkdir(parents=True)
    shutil.copy(offered(site, "migration/index", ".whl"), work)
    shutil.copy(offered(site, "migration/index", "train.py"), work / "src")
    lines = commands(site, "migration/index")
    assert lines[-1] == first_example.COMPARE
    missing = [r for r in (first_example.OLD, first_example.NEW) if not is_installed(r)]
    if missing:
        lines[-1] = lines[-1].replace("old/", "src/").replace(first_example.OLD, first_example.NEW)
    lines = [line for line in lines if not any(line.endswith(f" {r}") for r in missing)]
    script = "".join(
        f"{{ {line}\n}} > ../{number}.out; [ $? = {int(line.endswith('# exits 1'))} ] || exit 9\n"
        for number, line in enumerate(lines)
    )
    environment = {
        "PATH": f"{Path(sys.base_prefix, 'bin')}{os.pathsep}{os.defpath}",
        "HOME": str(tmp_path),
        "LC_ALL": "C.UTF-8",
        "FLUIDBRIDGE_CACHE": str(oracles.cache_folder()),
        **stand_in_for_pypi(tmp_path / "pypi"),
    }
    done = subprocess.run(["sh", "-c", script], cwd=work, env=environment, capture_output=True)
    printed = {p.stem: p.read_text("utf-8") for p in tmp_path.glob("*.out")}
    assert done.returncode == 0, (lines[len(printed) - 1], done.stderr.decode(), printed)

    said = {line.partition("  #")[0]: printed[str(n)] for n, line in enumerate(lines)}
    assert first_example.hunks(said[first_example.FIX]) == first_example.recorded("diff")
    assert "set-gradient-clip" in (work / "findings.txt").read_text("utf-8")
    shown = first_example.recorded("compare-en")
    if not missing:
        assert said[lines[-1]] == shown, "run `python -m fluidbridge_docs.first_example`"
    elif first_example.NEW not in missing:
        losses = re.findall(r"(?m)^ +\d+ +(\d+\.\d\d)", shown)
        assert len(losses) == 5
        assert re.findall(r"(?m)^ +\d+ +(\d+\.\d\d)", said[lines[-1]]) == losses


def test_other_pages_give_the_guides_commands(site):
    guide = commands(site, "migration/index")
    assert commands(site, "docs/install")[:3] == guide[:3]
    assert commands(site, "migration/training_got_worse") == guide[-1:]


def test_the_readme_shows_the_recorded_example():
    readme = first_example.README.read_text("utf-8")
    assert first_example.recorded("compare-en") in readme
    assert readme == first_example.readme_with_example()


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_reader_gets_from_the_front_page_to_the_wheel(page, language):
    page.goto(f"{language}/docs/index.html")
    page.locator('article a[href="install.html"]').click()
    with page.expect_download() as download:
        page.locator('article a[href$=".whl"]').click()
    assert f"pip install ./{download.value.suggested_filename}" in page.inner_text("article")
    assert "paddle_migrate/__init__.py" in zipfile.ZipFile(download.value.path()).namelist()


@pytest.mark.parametrize("name", ["migration/index", "docs/errors", "docs/gallery/index"])
def test_the_install_page_is_linked_from(site, name):
    for language in ("en", "zh"):
        assert article(site, language, name).select('a[href$="install.html"]')


def test_the_install_page_is_complete(site):
    shown = article(site, "en", "docs/install")
    assert f"Python {PROJECT['requires-python'].removeprefix('>=')} or later" in shown.text
    extras = {row.td.text for row in shown.table.tbody.select("tr")}
    assert extras == PROJECT["optional-dependencies"].keys() - {"dev", "docs"}
    assert all(recipe.by_hand(release) in shown.text for release in RELEASES)


def test_the_source_archive_has_what_make_needs_and_nothing_built(site):
    with tarfile.open(offered(site, "docs/install", ".tar.gz")) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert {"Makefile", "conf.py", "README.md", "docs/examples/flax_port.py"} <= names
    assert not [name for name in names if re.match(r"\.venv/|build/|docs/gallery/", name)]


@pytest.mark.parametrize("address", ["", "https://example.org/fluidbridge"])
def test_a_repository_is_shown_only_if_the_build_is_given_one(tmp_path, monkeypatch, address):
    monkeypatch.setenv("FLUIDBRIDGE_REPOSITORY", address)
    (tmp_path / "conf.py").write_text("extensions = ['fluidbridge_docs.getting_started']")
    (tmp_path / "index.rst").write_text(".. repository::\n")
    app = SphinxTestApp("dummy", tmp_path)
    try:
        app.build()
        links = [link["refuri"] for link in app.env.get_doctree("index").findall(nodes.reference)]
    finally:
        app.cleanup()
    assert links == ([address] if address else [])


@pytest.mark.parametrize("address", ["https://me:token@example.org/x", "git@example.org:x", "x"])
def test_a_private_or_odd_repository_address_is_refused(address):
    with pytest.raises(ConfigError, match="FLUIDBRIDGE_REPOSITORY"):
        packages.check_repository(None, SimpleNamespace(repository=address))


def test_nothing_asks_pip_for_fluidbridge_by_name():
    patterns = (
        "README.md",
        "docs/*.md",
        "migration/*.md",
        "api_reference/*.rst",
        "*/paddle_*/**/*.py",
    )
    files = [path for pattern in patterns for path in packages.ROOT.glob(pattern)]
    by_name = re.compile(r"""pip install +["']?fluidbridge""")
    assert len(files) > 100
    assert [path.name for path in files if by_name.search(path.read_text("utf-8"))] == []
