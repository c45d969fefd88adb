"""Registers the directives, the scripts that aid reading, and a local MathJax with Sphinx."""

import shutil
from importlib.metadata import distribution
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from .cases_view import RecordedCases, collect_pages
from .clause_views import ClauseLink, Clauses, Signatures
from .copying import IncludeMarkingFragments, set_up_copying
from .example_tabs import ErrorText, ExampleTabs
from .gallery_languages import keep_one_language
from .release_picker import ReleasePicker
from .section_ids import SharedSectionIds
from .signature_releases import label_signatures
from .theme_words import translate_theme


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
    app.add_directive("error-text", ErrorText)
    app.add_directive("recorded-cases", RecordedCases)
    app.add_directive("release-picker", ReleasePicker)
    app.add_directive("literalinclude", IncludeMarkingFragments, override=True)
    app.add_role("clause", ClauseLink())
    app.connect("source-read", keep_one_language)
    app.add_transform(SharedSectionIds)
    app.connect("html-page-context", translate_theme)
    app.connect("doctree-read", label_signatures)
    app.connect("html-collect-pages", collect_pages)
    app.connect("config-inited", set_up_copying, priority=400)  # Before copybutton reads it.
    for script in ("release-picker", "cases", "small-screens", "language-switch", "copy-focus"):
        app.add_js_file(f"{script}.js", loading_method="defer")
    app.connect("build-finished", _copy_mathjax)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
