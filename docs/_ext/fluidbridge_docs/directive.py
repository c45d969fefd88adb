"""What the site's directives share: the page's language, and docutils nodes."""

from collections.abc import Iterable, Sequence
from html import escape

from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from paddle_conform.model import Text


class BilingualDirective(SphinxDirective):
    def say(self, text: Text) -> str:
        return text[self.config.language[:2]]

    def listed(self, names: Iterable[str]) -> str:
        return self.say(Text(", ", "、")).join(names)

    def output_caption(self, releases: Iterable[str]) -> str:
        label = Text("Output of Paddle {}, on a CPU", "Paddle {} 在 CPU 上的输出")
        return self.say(label).format(self.listed(releases))

    def prose(self, text: Text) -> list[nodes.Node]:
        """Built without a parser, so that code may touch Chinese characters."""
        return [
            nodes.literal(text=part) if index % 2 else nodes.Text(part)
            for index, part in enumerate(self.say(text).split("`"))
            if part
        ]


def as_html(prose: str) -> str:
    parts = escape(prose).split("`")
    return "".join(f"<code>{p}</code>" if index % 2 else p for index, p in enumerate(parts))


def filled(text: Text, *values: str, **fields: str) -> Text:
    return Text(text.en.format(*values, **fields), text.zh.format(*values, **fields))


def cell(*content: nodes.Node, css: str = "") -> nodes.entry:
    return nodes.entry("", nodes.paragraph("", "", *content), classes=css.split())


def table(head: Sequence[str], rows: Sequence[Sequence[nodes.entry]], css: str) -> nodes.table:
    group = nodes.tgroup(cols=len(head))
    group.extend([nodes.colspec(colwidth=1) for _ in head])
    group += nodes.thead("", nodes.row("", *(cell(nodes.Text(title)) for title in head)))
    group += nodes.tbody("", *(nodes.row("", *row) for row in rows))
    return nodes.table("", group, classes=[css, "colwidths-auto"])


def listing(caption: str, code: str, language: str) -> nodes.Node:
    block = nodes.literal_block(code.rstrip(), code.rstrip(), language=language)
    return nodes.container(
        "",
        nodes.caption(caption, caption),
        block,
        literal_block=True,
        classes=["literal-block-wrapper"],
    )
