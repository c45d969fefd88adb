"""Gives a section the same id in both languages, so that an address survives the language switch.

docutils makes an id from the Latin letters of a heading, or numbers it. Here every section takes
the id of its English heading. The id that docutils gave stays as a second anchor, for old links.
"""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from docutils import nodes
from markdown_it import MarkdownIt
from sphinx.transforms import SphinxTransform

_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_REST_HEADING = re.compile(r"^(\S.*)\n([=\-~^\"'])\2{2,}$", re.MULTILINE)
_IN_ONE_LANGUAGE = re.compile(r"\.(?:en|zh)(?=\.\w+$)")


def headings(path: Path) -> list[str]:
    """As they are typed in the file, markup included."""
    text = path.read_text("utf-8")
    if path.suffix == ".rst":
        return [found[1].strip() for found in _REST_HEADING.finditer(text)]
    tokens = MarkdownIt().disable("inline").parse(_FRONT_MATTER.sub("", text))
    return [tokens[i + 1].content for i, token in enumerate(tokens) if token.type == "heading_open"]


class SharedSectionIds(SphinxTransform):
    default_priority = 400  # After labels have joined their sections; before contents are listed.

    def apply(self, **kwargs: Any) -> None:
        path = Path(self.env.doc2path(self.env.docname))
        own: list[str] = []
        english: list[str] = []
        if _IN_ONE_LANGUAGE.search(path.name):
            twin = path.with_name(_IN_ONE_LANGUAGE.sub(".en", path.name))
            if twin != path:
                self.env.note_dependency(twin)
            if twin.exists():
                own, english = headings(path), headings(twin)
        elif path.suffix == ".md":
            own = english = headings(path)
        # If the two files have different headings, a test says so; the page must still build.
        pending = list(zip(own, english, strict=False))
        used: Counter[str] = Counter()
        for section in self.document.findall(nodes.section):
            if not (section["names"] or section["dupnames"]):
                continue  # A directive made it, and chose its id.
            typed = [heading for heading, _ in pending]
            title = section.next_node(nodes.title)
            name = ""
            if title and title.rawsource in typed:
                name = nodes.make_id(pending.pop(typed.index(title.rawsource))[1])
            name = name or "section"  # Such as a gallery's, whose one file holds both languages.
            used[name] += 1
            self._name(section, name if used[name] == 1 else f"{name}-{used[name]}")

    def _name(self, section: nodes.section, name: str) -> None:
        holder = self.document.ids.get(name, section)
        if holder is not section:
            if isinstance(holder, nodes.section) and self._is_automatic(holder, name):
                # It has another id by now, or will be given one.
                holder["ids"].remove(name)
                for key in [key for key, value in self.document.nameids.items() if value == name]:
                    del self.document.nameids[key], self.document.nametypes[key]
            else:
                name += "-section"
        section["ids"] = [name, *(old for old in section["ids"] if old != name)]
        self.document.ids[name] = section

    def _is_automatic(self, section: nodes.section, name: str) -> bool:
        """The id comes from the section's own heading, and not from a label or a directive."""
        keys = [key for key in section["names"] if self.document.nameids.get(key) == name]
        return bool(keys) and not any(self.document.nametypes[key] for key in keys)
