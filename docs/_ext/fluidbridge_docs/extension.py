"""Registers the directives, Chinese search and a local MathJax with Sphinx."""

import shutil
from importlib.metadata import distribution
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from .chinese_search import SearchHanPairs
from .clause_views import Clauses, Signatures
from .example_tabs import ExampleTabs


def _copy_mathjax(app: Sphinx, error: Exception | None) -> None:
    """One self-contained file, so that maths needs no network and no fonts."""
    if error is None and app.builder.format == "html":
        package = distribution("sphinx-mathjax-offline")
        source = package.locate_file("sphinx-mathjax-offline/static/mathjax/tex-svg.js")
        shutil.copyfile(str(source), Path(app.outdir, "_static", app.config.mathjax_path))


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_directive("example", ExampleTabs)
    app.add_directive("clauses", Clauses)
    app.add_directive("signatures", Signatures)
    app.add_search_language(SearchHanPairs)
    app.connect("build-finished", _copy_mathjax)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
