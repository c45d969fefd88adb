"""``.. release-picker::`` lets a reader choose two targets, and lists what changes between them."""

import itertools
import json
from html import escape

from docutils import nodes

from paddle_conform.changes import HEADINGS, Change, changes
from paddle_conform.model import Text
from paddle_conform.targets import RECORDED

from .directive import BilingualDirective
from .recorded import anchor, recorded_verdicts

_NO_SCRIPT = Text(
    "Choosing two releases needs JavaScript. The table below has the same facts.",
    "选择版本需要启用 JavaScript。下表包含同样的信息。",
)
_NOTHING = Text("Nothing changes.", "没有变化。")


class ReleasePicker(BilingualDirective):
    def run(self) -> list[nodes.Node]:
        verdicts = {t: [v for v in recorded_verdicts() if v.target == t] for t in RECORDED}
        pairs = {
            f"{first} {second}": self._list(changes(verdicts[first], verdicts[second]))
            for first, second in itertools.product(RECORDED, repeat=2)
        }
        data = json.dumps(pairs, ensure_ascii=False).replace("</", "<\\/")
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
        return f'<label>{self.say(label)} <select name="{name}">{options}</select></label> '

    def _list(self, found: list[Change]) -> str:
        html = ""
        for kind, own in itertools.groupby(found, lambda change: change.kind):
            items = list(dict.fromkeys(map(self._item, own)))
            html += (
                f'<details data-kind="{kind.value}"{" open" * (not html)}>'
                f"<summary>{self.say(HEADINGS[kind])} ({len(items)})</summary>"
                f"<ul>{''.join(items)}</ul></details>"
            )
        return html or f"<p>{self.say(_NOTHING)}</p>"

    def _item(self, change: Change) -> str:
        clause = change.before.clause
        colon = self.say(Text(": ", "："))
        notes = [f"<b>{target}</b>{colon}{self._html(note.text)}" for target, note in change.notes]
        lines = "<br>".join(notes or [self._html(clause.text)])
        return f'<li><a href="#{anchor(clause)}">{self._html(clause.title)}</a><br>{lines}</li>'

    def _html(self, text: Text) -> str:
        parts = escape(self.say(text)).split("`")
        return "".join(f"<code>{p}</code>" if index % 2 else p for index, p in enumerate(parts))
