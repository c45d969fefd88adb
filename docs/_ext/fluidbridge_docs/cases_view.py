"""``.. recorded-cases::`` shows each input and what each target returned. Table cells lead here."""

from html import escape

from docutils import nodes

from paddle_conform.clauses import CLAUSES
from paddle_conform.judge import Status, Verdict
from paddle_conform.model import Clause, Text
from paddle_conform.reports import spelling

from .directive import BilingualDirective
from .recorded import anchor, recorded_verdicts

_EXPECTED = Text("clause", "条款")


class RecordedCases(BilingualDirective):
    def run(self) -> list[nodes.Node]:
        shown: dict[str, dict[str, str]] = {clause.id: {} for clause in CLAUSES}
        for verdict in recorded_verdicts():
            if verdict.status not in (Status.ABSENT, Status.NOT_ASKED):
                by_target = shown[verdict.clause.id]
                by_target[verdict.target] = by_target.get(verdict.target, "") + self._case(verdict)
        # Raw HTML: as docutils nodes, these few thousand rows would double the build time.
        return [nodes.raw("", self._clause(c, shown[c.id]), format="html") for c in CLAUSES]

    def _clause(self, clause: Clause, by_target: dict[str, str]) -> str:
        """Targets that gave the very same results share a block, which has an anchor for each."""
        blocks: dict[str, list[str]] = {}
        for target, cases in by_target.items():
            blocks.setdefault(cases, []).append(target)
        return "".join(
            '<div class="recorded">'
            + "".join(f'<span id="{anchor(clause, target)}"></span>' for target in targets)
            + f"<h2><code>{clause.id}</code> {self.listed(targets)}</h2><dl>{cases}</dl></div>"
            for cases, targets in blocks.items()
        )

    def _case(self, verdict: Verdict) -> str:
        found = spelling.outcome(verdict.outcome, verdict.case.expect, verdict.expected)
        html = f"<dt>{escape(spelling.request(verdict.case.request))}</dt>"
        html += f"<dd>→ <samp>{escape(found)}</samp></dd>"
        if verdict.status is Status.DIFFERS:
            expected = escape(spelling.expectation(verdict.case.expect))
            html += f'<dd class="expected">≠ {self.say(_EXPECTED)}: {expected}</dd>'
        return html
