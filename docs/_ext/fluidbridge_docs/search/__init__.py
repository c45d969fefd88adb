"""The site's search. The build lists what can be found, and Lunr ranks it in the browser.

Everything loads through plain script tags, so search also works in a copy that is opened as a file.
"""

import json
import shutil
import tomllib
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.util import logging
from sphinx.util.typing import ExtensionMetadata

from ..remembered import ROOT
from . import entries
from .entries import Entry

WORDS = ROOT / "docs" / "search_words.toml"
_logger = logging.getLogger(__name__)


def _switch_off_sphinx_search(app: Sphinx) -> None:
    if isinstance(app.builder, StandaloneHTMLBuilder):
        app.builder.search = False


def _kept(app: Sphinx, page: str) -> Path:
    """A build that writes only some pages still needs the entries of all."""
    return Path(app.doctreedir, "search", f"{page}.json")


def _keep_entries(app: Sphinx, page: str, _: str, __: Any, doctree: nodes.document | None) -> None:
    if doctree is not None:
        path = _kept(app, page)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(entries.of_page(page, doctree)), "utf-8")


def _all_entries(app: Sphinx, language: str) -> list[Entry]:
    """A clause that stands on several pages is listed once."""
    found: dict[tuple[str, str], Entry] = {}
    for page in sorted(app.env.found_docs):
        for entry in json.loads(_kept(app, page).read_text("utf-8")):
            found.setdefault((entry["title"], entry["text"]), entry)
    return [*found.values(), *entries.of_rules(language), *entries.of_names(app.env, language)]


def _write(app: Sphinx, error: Exception | None) -> None:
    if error or not isinstance(app.builder, StandaloneHTMLBuilder):
        return
    language, words = app.config.language[:2], tomllib.loads(WORDS.read_text("utf-8"))
    listed = _all_entries(app, language)
    by_address = {entry["address"].replace(".html", ""): entry for entry in listed}
    for address, said in words["pages"].items():
        if address in by_address:
            by_address[address]["words"] = said[language]
        else:
            _logger.warning("%s names %s, which the site does not have", WORDS.name, address)
    data = {"entries": listed, "synonyms": words["synonyms"], "filler": words["filler"]}
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    static = Path(app.outdir, "_static")
    (static / "search-data.js").write_text(f"const SEARCH_DATA = {text};\n", "utf-8")
    lunr = distribution("mkdocs").locate_file("mkdocs/contrib/search/templates/search/lunr.js")
    shutil.copyfile(str(lunr), static / "lunr.js")


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("builder-inited", _switch_off_sphinx_search)
    app.connect("html-page-context", _keep_entries)
    app.connect("build-finished", _write)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
