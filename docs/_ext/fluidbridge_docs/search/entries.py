"""What search can find: each section, clause, silent change, rule and name, with its address."""

import re
from collections.abc import Iterator
from typing import NotRequired, TypedDict

from docutils import nodes
from sphinx import addnodes
from sphinx.environment import BuildEnvironment

from paddle_conform.model import Text
from paddle_migrate.catalog import rules
from proof import PROOF

from ..lookup import messages, names
from ..remembered import remembered

_LISTS_OF_LINKS = {"by-release", "name-index", "rule-index", "sphx-glr-footer", "toctree-wrapper"}
_LONGEST_LISTING = 600
# These mention everything, and answer few of the questions that readers come with.
_LOW_PAGES = {"docs/contributing": 0.4, "docs/adapters": 0.8, "migration/results": 0.7}
_KEYWORDS = Text("(old arguments: {})", "（原来的参数：{}）")
_RULE, _NAME = Text("Rule", "规则"), Text("Name", "接口")


class Entry(TypedDict):
    address: str
    title: str
    within: str
    """The page that it is a part of, or its kind."""
    text: str
    weight: float
    names: NotRequired[list[str]]
    """A query that holds one of these puts it first."""
    words: NotRequired[str]
    """What readers call it."""


def _plain(text: str) -> str:
    return " ".join(text.replace("`", "").split())


def _anchor(node: nodes.Element) -> str | None:
    """Of a part that is a result of its own."""
    marked = node.children[0] if isinstance(node, nodes.row | addnodes.desc) else node
    is_part = isinstance(node, nodes.section | nodes.row | addnodes.desc)
    ids = marked["ids"] if isinstance(marked, nodes.Element) else []
    return ids[0] if ids and (is_part or "clause" in node["classes"]) else None


def _is_hidden(node: nodes.Element) -> bool:
    if isinstance(node, nodes.entry):
        return "example" in node["classes"]
    unread = nodes.raw | nodes.comment | nodes.caption | nodes.math_block | nodes.thead
    return isinstance(node, unread) or not _LISTS_OF_LINKS.isdisjoint(node["classes"])


def _texts(node: nodes.Element, parts: list[nodes.Element]) -> Iterator[str]:
    """Its own text. The parts within it are added to ``parts``."""
    for child in node.children:
        if not isinstance(child, nodes.Element) or _is_hidden(child):
            continue
        if _anchor(child):
            parts.append(child)
        elif isinstance(child, nodes.literal_block):
            yield child.astext()[:_LONGEST_LISTING]
        elif isinstance(child, nodes.TextElement) and child.next_node(nodes.paragraph) is None:
            yield child.astext()
        else:
            yield from _texts(child, parts)


def of_page(page: str, doctree: nodes.document) -> list[Entry]:
    found: list[Entry] = []
    parts: list[nodes.Element] = []
    lead = list(_texts(doctree, parts))
    for part in parts:  # It grows as the parts within each are met.
        title, *texts = [*_texts(part, parts), *([] if found else lead), ""]
        weight = _LOW_PAGES.get(page, 1.0) * (1.0 if isinstance(part, nodes.section) else 0.7)
        found.append(
            Entry(
                address=f"{page}.html#{_anchor(part)}" if found else f"{page}.html",
                title=_plain(title.partition("(")[0] if isinstance(part, addnodes.desc) else title),
                within=found[0]["title"] if found else "",
                text=_plain(" ".join(texts)),
                weight=weight,
            )
        )
        if isinstance(part, addnodes.desc):
            found[-1]["names"] = [str(_anchor(part))]
    return found


def of_rules(language: str) -> Iterator[Entry]:
    for rule in rules().values():
        address, title = f"migration/rules/{rule.id}.html", rule.title[language]
        yield Entry(
            address=address,
            title=_plain(f"{rule.id}: {title}"),
            within=_RULE[language],
            text=_plain(rule.why[language]),
            weight=1.0,
            names=[rule.id],
        )
        # Readers paste a line of the tool's report.
        for key, message in rule.messages.items():
            yield Entry(
                address=f"{address}#message-{key}",
                title=rule.id,
                within=_RULE[language],
                text=_plain(
                    re.sub(
                        r"`?\{\w+\}`?", lambda m: f"<{m[0].strip('`{}')}>", message.text[language]
                    )
                ),
                weight=0.6,
            )


def of_names(env: BuildEnvironment, language: str) -> Iterator[Entry]:
    examples = remembered(env, names.examples)
    most_used = {names.home_of(n) for n in (PROOF / "most_used.txt").read_text("utf-8").split()}
    for name in names.names().values():
        successors = [s for example in examples.get(name.name, ()) for s in example.successors]
        new = ", ".join(dict.fromkeys(filter(None, [*successors, name.successor])))
        texts = [name.summary[language] if name.summary else "", f"→ {new}" if new else ""]
        # An error often quotes an old keyword.
        if keywords := [key for key in (name.row.defaults if name.row else ()) if "_" in key]:
            texts.append(_KEYWORDS[language].format(", ".join(keywords)))
        if name.advice and name.advice != names.UNKNOWN:
            texts.append(messages.shown(name.advice, name=name.name).text[language])
        yield Entry(
            address=f"{names.page_of(name.name)}.html",
            title=name.name,
            within=_NAME[language],
            text=_plain(" ".join(texts)),
            weight=0.8 if name.name in most_used else 0.4 if name.advice == names.UNKNOWN else 0.65,
            names=[name.name, *name.spellings],
        )
