"""Writes the page of each name and each rule.

Sphinx would take a minute for them. So the theme is rendered once for each folder, as a frame with
blanks, and only the body of each page is made anew.
"""

import posixpath
import re
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder

from paddle_conform.model import Text, digest
from paddle_migrate import helpers
from paddle_migrate.catalog import Rule, rules
from proof import examples, rows

from ..directive import as_html
from ..remembered import fingerprint, remembered
from . import listings, messages, names, related
from .names import Name
from .row_examples import RowExample

_NAME, _TITLE, _BODY = "THE_PAGE_NAME", "THE_PAGE_TITLE", "THE_PAGE_BODY"
# A template's line break would show as a space.
_GAP_IN_CHINESE = re.compile(r"([。：、](?:</strong>)?|[一-鿿](?=\n[一-鿿]))\s+")


def _prose(text: str) -> Markup:
    return Markup(as_html(text).replace("<code>", '<code class="literal">'))


class _Writer:
    def __init__(self, builder: StandaloneHTMLBuilder) -> None:
        self._builder, self._language = builder, builder.config.language[:2]
        self._examples = remembered(builder.env, names.examples)
        self._listings = remembered(builder.env, listings.of_rules)
        self._fields = remembered(builder.env, messages.sample_fields)
        self._templates = Environment(
            loader=PackageLoader(__package__),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.globals.update(
            say=lambda en, zh, *values: _prose(Text(en, zh)[self._language].format(*values)),
            highlighted=cache(self._highlighted),
            page_of=names.page_of,
            latest=rows.LATEST,
        )
        self._templates.filters["said"] = lambda text: _prose(text[self._language])

    def _highlighted(self, code: str, language: str) -> Markup:
        """A whole script stays plain: its helpers would make most pages ten times as large."""
        if language in ("text", "script"):
            return Markup('<div class="highlight"><pre>{}\n</pre></div>').format(code.rstrip())
        lexer = "python" if language == "fragment" else language
        return Markup(self._builder.highlighter.highlight_block(code.rstrip(), lexer))

    def _write(self, frame: str, page: str, title: str, template: str, **context: Any) -> None:
        text = frame.replace(_NAME, posixpath.basename(page)).replace(_TITLE, title)
        body = self._templates.get_template(template).render(context)
        body = _GAP_IN_CHINESE.sub(r"\1", body)
        Path(self._builder.outdir, f"{page}.html").write_text(text.replace(_BODY, body), "utf-8")

    def _of_name(self, name: Name) -> dict[str, Any]:
        shown: list[RowExample] = self._examples.get(name.name, [])
        said = {finding.key for example in shown for finding in example.findings}
        unsaid = (
            key for key in (messages.keys_of(name.row) if name.row else ()) if key not in said
        )
        successors = list(dict.fromkeys(s for example in shown for s in example.successors))
        heads = dict.fromkeys(successor.partition(".")[0] for successor in successors)
        example = None if name.row else related.rule_example(name)
        return {
            "name": name,
            "examples": shown,
            "of_finding": messages.of_finding,
            "successors": successors,
            "helpers": [helpers.named(head) for head in heads if head in helpers.homes()],
            "other_notes": [messages.shown(key, api=name.name) for key in unsaid],
            "advice": name.advice and messages.shown(name.advice, name=name.name),
            "rule": name.rule and rules()[name.rule],
            "rule_listings": self._listings[example.name] if example else [],
            "differences": related.differences(name),
        }

    def write_names(self, frame: str) -> None:
        forward = self._templates.get_template("forward.html")
        for name in names.names().values():
            page = names.page_of(name.name)
            self._write(frame, page, name.name, "name.html", **self._of_name(name))
            text = forward.render(address=posixpath.basename(page), name=name.name)
            for other in (names.page_of(spelling) for spelling in name.spellings):
                Path(self._builder.outdir, f"{other}.html").write_text(text, "utf-8")

    def _of_rule(self, rule: Rule) -> dict[str, Any]:
        keys = [f"{rule.id}.{key}" for key in rule.messages]
        return {
            "rule": rule,
            "messages": [
                (
                    key.partition(".")[2],
                    messages.shown(key, **self._fields.get(key, {})),
                    [
                        n.name
                        for n in names.names().values()
                        if n.advice == key and key != names.UNKNOWN
                    ],
                )
                for key in keys
            ],
            "examples": [self._listings[example.name] for example in rule.examples],
            "differences": [d for d in listings.every_difference() if d.rule == rule.id],
        }

    def write_rules(self, frame: str) -> None:
        shutil.copyfile(examples.TOY, Path(self._builder.outdir, "migration/rules/toy.py"))
        for rule in rules().values():
            page = f"migration/rules/{rule.id}"
            self._write(frame, page, rule.id, "rule.html", **self._of_rule(rule))


def _frame(builder: StandaloneHTMLBuilder, folder: str, parent: str) -> str:
    """An empty page of the theme."""
    parents = [
        {"link": f"../../{page}.html", "title": escape(builder.env.titles[page].astext())}
        for page in ("migration/index", parent)
    ]
    path = Path(builder.doctreedir, "frame.html")
    context = {"title": _TITLE, "body": _BODY, "parents": parents}
    builder.handle_page(f"{folder}/{_NAME}", context, outfilename=path)
    return path.read_text("utf-8")


def write(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Handles `html-collect-pages`, and leaves no page for Sphinx to write."""
    builder = app.builder
    assert isinstance(builder, StandaloneHTMLBuilder)
    for folder, parent, write_pages in (
        ("migration/names", "migration/mapping", _Writer.write_names),
        ("migration/rules", "migration/rules", _Writer.write_rules),
    ):
        frame, stamp = _frame(builder, folder, parent), Path(app.outdir, folder, ".made-from")
        state = digest(frame + fingerprint("migration", "docs/_ext"))
        if not stamp.exists() or stamp.read_text() != state:
            shutil.rmtree(stamp.parent, ignore_errors=True)  # A name may have gone.
            stamp.parent.mkdir()
            write_pages(_Writer(builder), frame)
            stamp.write_text(state)
    return iter(())
