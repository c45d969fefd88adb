"""``.. recorded-cases::`` shows each input and what each target returned. Table cells lead here."""

from html import escape
from itertools import groupby

from docutils import nodes

from paddle_conform import spelling
from paddle_conform.clauses import CLAUSES
from paddle_conform.judge import Status, Verdict
from paddle_conform.model import Text

from .directive import BilingualDirective
from .recorded import anchor, recorded_verdicts

_EXPECTED = Text("clause", "条款")


class RecordedCases(BilingualDirective):
    def run(self) -> list[nodes.Node]:
        sections: list[nodes.Node] = []
        for clause in CLAUSES:
            own = [
                verdict
                for verdict in recorded_verdicts()
                if verdict.clause is clause and verdict.status is not Status.ABSENT
            ]
            # Raw HTML: as docutils nodes, these few thousand rows would double the build time.
            html = "".join(
                f'<div class="recorded" id="{anchor(clause, target)}">'
                f"<h2><code>{clause.id}</code> {target}</h2>"
                f"<dl>{''.join(map(self._case, verdicts))}</dl></div>"
                for target, verdicts in groupby(own, lambda verdict: verdict.target)
            )
            sections.append(nodes.raw("", html, format="html"))
        return sections

    def _case(self, verdict: Verdict) -> str:
        found = spelling.outcome(verdict.outcome, verdict.case.expect, verdict.expected)
        html = f"<dt>{escape(spelling.request(verdict.case.request))}</dt>"
        html += f"<dd>→ <samp>{escape(found)}</samp></dd>"
        if verdict.status is Status.DIFFERS:
            expected = escape(spelling.expectation(verdict.case.expect))
            html += f'<dd class="expected">≠ {self.say(_EXPECTED)}: {expected}</dd>'
        return html
