"""``.. release-picker::`` lets a reader choose two targets, and lists what changes between them."""

import itertools
import json
from collections.abc import Iterator
from html import escape

from docutils import nodes

from paddle_conform.model import Text
from paddle_conform.reports import titles
from paddle_conform.reports.changes import HEADINGS, Change, changes
from paddle_conform.targets.recorded import RECORDED, recorded_verdicts

from .case_addresses import case_address
from .directive import BilingualDirective, as_html

_NO_SCRIPT = Text(
    "Choosing two releases needs JavaScript. The table below has the same facts.",
    "选择版本需要启用 JavaScript。下表包含同样的信息。",
)
_NOTHING = Text("Nothing changes.", "没有变化。")


class ReleasePicker(BilingualDirective):
    def run(self) -> list[nodes.Node]:
        # Most pieces of HTML serve many pairs, so a pair is a list of their numbers.
        pieces: dict[str, int] = {}
        pairs = {
            f"{first} {second}": [
                pieces.setdefault(piece, len(pieces))
                for piece in self._list(changes(*map(recorded_verdicts, (first, second))))
            ]
            for first, second in itertools.product(RECORDED, repeat=2)
        }
        both = {"pieces": list(pieces), "pairs": pairs}
        data = json.dumps(both, ensure_ascii=False, separators=(",", ":")).replace("</", "<\\/")
        html = (
            f"<noscript><p>{self.say(_NO_SCRIPT)}</p></noscript>"
            '<div id="release-picker" hidden><p>'
            + self._select("from", Text("From", "从"), "1.8.5")
            + self._select("to", Text("To", "到"), "2.0.0")
            + '</p><div aria-live="polite"></div>'
            f'<script type="application/json">{data}</script></div>'
        )
        return [nodes.raw("", html, format="html")]

    def _select(self, name: str, label: Text, chosen: str) -> str:
        options = "".join(f"<option{' selected' * (t == chosen)}>{t}</option>" for t in RECORDED)
        # A browser that restored the boxes by itself would put them out of step with the address.
        box = f'<select name="{name}" autocomplete="off">{options}</select>'
        return f"<label>{self.say(label)} {box}</label> "

    def _list(self, found: list[Change]) -> Iterator[str]:
        if not found:
            yield f"<p>{self.say(_NOTHING)}</p>"
        for kind, group in itertools.groupby(found, lambda change: change.kind):
            own = list(group)
            yield (
                f'<details data-kind="{kind.value}"{" open" * (own[0] is found[0])}>'
                f"<summary>{self.say(HEADINGS[kind])} ({len(own)})</summary><ul>"
            )
            yield from map(self._item, own)
            yield "</ul></details>"

    def _item(self, change: Change) -> str:
        """The script fills in the names of the two targets, in the text and in the link."""
        clause = change.before.clause
        colon = self.say(Text(": ", "："))
        notes = [
            f'<b data-side="{side}"></b>{colon}{self._html(verdict.note.text)}'
            for side, verdict in (("from", change.before), ("to", change.after))
            if verdict.note
        ]
        cases = {"before": change.before.case.name, "after": change.after.case.name}
        address = escape(case_address(self.env.docname, change.before, **cases))
        link = f'<a href="{address}">{self._html(change.title)}</a>'
        date = self.say(titles.date(change.before, change.after))
        name = "/".join(["change", clause.id, *cases.values()])
        text = "<br>".join(notes or [self._html(clause.text)])
        return f'<li id="{name}">{link}{date}<br>{text}</li>'

    def _html(self, text: Text) -> str:
        return as_html(self.say(text))
