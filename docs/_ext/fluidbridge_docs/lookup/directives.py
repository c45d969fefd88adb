"""The lists of names, rules and silent changes, an example on any page, and links to all these."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from docutils import nodes
from sphinx.util.docutils import SphinxRole
from sphinx.util.osutil import relative_uri

from paddle_conform.errors import CannotRun
from paddle_conform.model import Text
from paddle_migrate.catalog import rules
from paddle_migrate.mapping.loader import tables
from proof import differences
from proof.differences import Difference

from ..directive import BilingualDirective, cell, listing, table
from ..remembered import remembered
from . import listings, names
from .listings import Listing
from .names import Name

_HANDLINGS = {
    "harmless": (Text("harmless", "无影响"), "kind-api"),
    "kept": (Text("kept", "已保持"), "kind-api"),
    "reported": (Text("reported", "会提示"), "kind-silent"),
}
_BY_RULE = Text("Gradient clipping and batch norm", "梯度裁剪与批归一化")
_ADVISED = Text("Names that you change by hand, with advice", "需要手动修改的接口（附建议）")
_UNKNOWN = Text("Names with no checked replacement", "没有经过验证的替代写法的接口")
Result = TypeVar("Result")


def _link(source: str, page: str, text: str) -> nodes.reference:
    address = relative_uri(f"{source}.html", f"{page}.html")
    return nodes.reference("", "", nodes.literal(text=text), refuri=address, internal=True)


def _folded(summary: str, content: list[nodes.Node]) -> list[nodes.Node]:
    tags = (f"<details><summary>{summary}</summary>", "</details>")
    start, end = (nodes.raw("", html, format="html") for html in tags)
    return [start, *content, end]


class _Directive(BilingualDirective):
    def recorded(self, compute: Callable[[], Result]) -> Result:
        try:
            return remembered(self.env, compute)
        except CannotRun as error:
            raise self.error(str(error)) from error

    def section(self, title: Text, anchor: str, *content: nodes.Node) -> nodes.section:
        text = self.say(title)
        return nodes.section("", nodes.title(text, text), *content, ids=[anchor.replace("_", "-")])

    def rule_link(self, rule: str) -> nodes.reference:
        return _link(self.env.docname, f"migration/rules/{rule}", rule)

    def listings(self, shown: Iterable[Listing]) -> list[nodes.Node]:
        found = []
        for caption, code, language, is_folded in shown:
            block = listing(self.say(caption), code, language.replace("fragment", "python"))
            if language == "fragment":
                next(block.findall(nodes.literal_block))["classes"].append("fragment")
            whole = self.say(Text("The whole script", "完整脚本"))
            found += _folded(whole, [block]) if is_folded else [block]
        return found


class MigrationExample(_Directive):
    """``migration-example:: RULE/NAME`` shows an example before and after, with its output."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        shown = self.recorded(listings.of_rules).get(self.arguments[0])
        if shown is None:
            raise self.error(f"no rule has the example {self.arguments[0]}")
        return self.listings(shown)


class RuleTable(_Directive):
    def run(self) -> list[nodes.Node]:
        rows = []
        for rule in rules().values():
            rows.append([cell(self.rule_link(rule.id)), cell(*self.prose(Text(**rule.title)))])
            rows[-1][0]["ids"] = [rule.id]
        head = [self.say(Text("Rule", "规则")), self.say(Text("Subject", "内容"))]
        return [table(head, rows, "rule-index")]


class MappingTable(_Directive):
    def run(self) -> list[nodes.Node]:
        every, examples = names.names(), self.recorded(names.examples)
        groups = [(_BY_RULE, "by-rule", [name for name in every.values() if name.rule])]
        groups += [
            (Text(**listed.title), f"table-{listed.subject}", [every[r.name] for r in listed.rows])
            for listed in tables()
        ]
        head = [self.say(Text("Old name", "原来的接口")), self.say(Text("On 3.3", "3.3 中的写法"))]
        sections: list[nodes.Node] = []
        for title, anchor, listed in groups:
            rows = []
            for name in listed:
                shown = examples.get(name.name, [])
                new = dict.fromkeys(s for e in shown for s in e.successors) or [name.successor]
                words = self.listed(f"`{successor}`" for successor in new if successor)
                rows.append([cell(self._name(name)), cell(*self.prose(Text(words, words)))])
            sections.append(self.section(title, anchor, table(head, rows, "name-index")))
        left = [name for name in every.values() if name.advice]
        return [
            *sections,
            self._list(_ADVISED, "with-advice", [n for n in left if n.advice != names.UNKNOWN]),
            self._list(_UNKNOWN, "not-checked", [n for n in left if n.advice == names.UNKNOWN]),
        ]

    def _name(self, name: Name) -> nodes.reference:
        return _link(self.env.docname, names.page_of(name.name), name.name.removeprefix("fluid."))

    def _list(self, title: Text, anchor: str, listed: list[Name]) -> nodes.section:
        links = (node for name in listed for node in (self._name(name), nodes.Text(" ")))
        return self.section(title, anchor, nodes.paragraph("", "", *links, classes=["name-index"]))


class Differences(_Directive):
    """Lists what changed between releases, each with its recorded example."""

    def run(self) -> list[nodes.Node]:
        shown = self.recorded(listings.of_differences)
        titles = Text("Before", "原来"), Text("Today", "现在"), Text("The tool", "工具的处理")
        head = [self.say(title) for title in titles]
        sections: list[nodes.Node] = []
        for subject in differences.subjects():
            rows = [r for d in subject.differences for r in self._rows(d, shown[d.subject, d.name])]
            body = table(head, rows, "differences")
            sections.append(self.section(Text(**subject.title), subject.name, body))
        return sections

    def _rows(self, difference: Difference, shown: list[Listing]) -> list[list[nodes.entry]]:
        words, css = _HANDLINGS[difference.handling]
        badge = nodes.inline(text=self.say(words), classes=["badge-kind", css])
        was = cell(*self.prose(Text(**difference.was)))
        was["ids"] = [f"difference-{difference.name}"]
        now = cell(*self.prose(Text(**difference.now)))
        folded = _folded(self.say(Text("Example", "示例")), self.listings(shown))
        example = nodes.entry("", *folded, morecols=2, classes=["example"])
        return [
            [was, now, cell(badge, nodes.Text(" "), self.rule_link(difference.rule))],
            [example],
        ]


class _Link(SphinxRole):
    def page(self) -> str | None:
        raise NotImplementedError

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        if page := self.page():
            return [_link(self.env.docname, page, self.text)], []
        return [], [self.inliner.reporter.error(f"{self.text} has no page", line=self.lineno)]


class NameLink(_Link):
    """``:fluid:`layers.fc``` links to a name's page. The prefix ``fluid.`` is optional."""

    def page(self) -> str | None:
        name = names.home_of(f"fluid.{self.text}") or names.home_of(self.text)
        return name and names.page_of(name)


class RuleLink(_Link):
    """``:rule:`zero-dim``` links to a rule's page."""

    def page(self) -> str | None:
        return f"migration/rules/{self.text}" if self.text in rules() else None
