"""The Sphinx configuration of both languages. FLUIDBRIDGE_LANGUAGE picks one: en or zh."""

import gc
import os
import sys
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parent / folder) for folder in ("docs/_ext", "migration")]

# The gallery's models are so small that further threads only wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# The pages' trees live to the end, and Python would search them for garbage over and over.
gc.set_threshold(100_000, 20, 100)

_this = os.environ.get("FLUIDBRIDGE_LANGUAGE", "en")
_other = {"en": "zh", "zh": "en"}[_this]

project = "fluidbridge"
language = {"en": "en", "zh": "zh_CN"}[_this]
extensions = [
    "myst_parser",
    "sphinx_copybutton",
    "sphinx_design",
    "sphinx_gallery.gen_gallery",
    "fluidbridge_docs.extension",
    "fluidbridge_docs.getting_started",
    "fluidbridge_docs.lookup",
    "fluidbridge_docs.remembered",
    "fluidbridge_docs.search",
]

# name.en.rst and name.zh.rst both become the page "name". A plain .md serves both languages.
source_suffix = {
    f".{_this}.rst": "restructuredtext",
    f".{_this}.md": "markdown",
    ".md": "markdown",
    ".rst": "restructuredtext",
}
root_doc = "docs/index"
include_patterns = ["api_reference/*", "docs/*", "docs/gallery/*.rst", "migration/*"]
exclude_patterns = [f"**/*.{_other}.*", ".*", "build", "**/sg_execution_times.rst"]
nitpicky = True
toc_object_entries_show_parents = "hide"
myst_enable_extensions = ["colon_fence"]
myst_heading_anchors = 2
mathjax_path = "tex-svg.js"
sphinx_gallery_conf = {
    "examples_dirs": "docs/gallery_sources",
    "gallery_dirs": "docs/gallery",
    "abort_on_example_error": True,
    "download_all_examples": False,
    "min_reported_time": 3600,
    "show_signature": False,
    "within_subsection_order": "FileNameSortKey",
    "write_computation_times": False,
}

templates_path = ["docs/_templates"]
html_theme = "pydata_sphinx_theme"
html_title = project
html_static_path = ["docs/_static"]
html_css_files = ["site.css", "lookup.css"]
html_additional_pages = {"index": "redirect.html", "search": "search.html"}
html_copy_source = False
html_show_copyright = False
html_context = {"other_language": _other, "default_mode": "auto"}
html_theme_options = {
    "navbar_align": "left",
    "navbar_end": ["language-switch", "theme-switcher"],
    "secondary_sidebar_items": ["page-toc"],
    "footer_start": ["independence"],
    "footer_end": [],
    "header_links_before_dropdown": 7,
    "header_dropdown_text": {"en": "More", "zh": "更多"}[_this],
}
html_sidebars = {
    "**": ["sidebar-nav-bs"],
    **{f"docs/{page}": [] for page in ("install", "errors", "errata", "contributing")},
}
