"""Directives that print clauses, and what each release did, from the recordings.

Each takes patterns of API names, and shows the cases that call a matching name.
"""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any, ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.util.docutils import SphinxRole
from sphinx.util.osutil import relative_uri

from paddle_conform.clauses import CLAUSES
from paddle_conform.judge import Status, Verdict
from paddle_conform.model import Note, Text
from paddle_conform.reports import spans
from paddle_conform.targets.recorded import RECORDED

from .directive import BilingualDirective, cell, table
from .recorded import anchor, recorded_verdicts
from .release_table import KINDS, release_table

_SILENT_BUG = Text("silent bug", "静默缺陷")


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


class _ClauseView(BilingualDirective):
    required_arguments = 1
    final_argument_whitespace = True

    def selected(self, without: Sequence[str] = ()) -> list[list[Verdict]]:
        """For each clause that has a matching case, the verdicts on those cases."""
        by_clause: dict[str, list[Verdict]] = {}
        for verdict in recorded_verdicts():
            if _matches(verdict.clause.id, without):
                continue
            if any(_matches(api, self.arguments[0].split()) for api in verdict.case.apis):
                if verdict.status is Status.FAILED:
                    raise self.error(f"{verdict.id} on {verdict.target}: {verdict.problem}")
                by_clause.setdefault(verdict.clause.id, []).append(verdict)
        if not by_clause:
            raise self.error(f"no case calls {self.arguments[0]}")
        return list(by_clause.values())


class Clauses(_ClauseView):
    """A table by release, then each clause with its notes. ``:without:`` drops clauses by id."""

    option_spec: ClassVar[dict[str, Any]] = {"without": directives.unchanged}

    def run(self) -> list[nodes.Node]:
        groups = self.selected(self.options.get("without", "").split())
        return [*release_table(self, groups, self.arguments[0]), *map(self._clause, groups)]

    def _clause(self, verdicts: list[Verdict]) -> nodes.Node:
        clause = verdicts[0].clause
        link = nodes.reference("", clause.id, refid=anchor(clause), classes=["clause-id"])
        title = nodes.strong("", "", *self.prose(clause.title))
        box = nodes.container(ids=[anchor(clause)], classes=["clause"])
        box += nodes.paragraph("", "", title, nodes.Text(" "), link)
        box += nodes.paragraph("", "", *self.prose(clause.text))
        items = [
            self._note(note, releases)
            for note in clause.notes
            if (releases := dict.fromkeys(v.target for v in verdicts if v.note is note))
        ]
        if items:
            box += nodes.bullet_list("", *items)
        return box

    def _note(self, note: Note, releases: dict[str, None]) -> nodes.list_item:
        label = self.say(_SILENT_BUG if note.silent else KINDS[note.kind])
        line = nodes.paragraph()
        line += nodes.inline(text=label, classes=["badge-kind", f"kind-{note.kind.value}"])
        line += nodes.Text(" ")
        line += nodes.strong(text=self.say(spans.in_words(releases)))
        line += nodes.Text(self.say(Text(": ", "：")))
        line.extend(self.prose(note.text))
        line.extend(self.prose(Text(" " + note.advice.en, note.advice.zh)))
        return nodes.list_item("", line)


class Signatures(_ClauseView):
    """The signature that each release really has."""

    def run(self) -> list[nodes.Node]:
        releases: dict[str, list[str]] = {}
        found = [
            v for group in self.selected() for v in group if v.case.request["kind"] == "signature"
        ]
        for verdict in sorted(found, key=lambda v: RECORDED.index(v.target)):
            if verdict.outcome["status"] == "values":
                parameters = ", ".join(verdict.outcome["values"]["parameters"])
                spelt = f"{verdict.case.request['api']}({parameters})"
                releases.setdefault(spelt, []).append(verdict.target)
        rows = [
            [cell(nodes.Text(self.say(spans.in_words(versions)))), cell(nodes.literal(text=spelt))]
            for spelt, versions in releases.items()
        ]
        head = [self.say(Text("Release", "版本")), self.say(Text("Signature", "签名"))]
        return [table(head, rows, "signatures")]


class ClauseLink(SphinxRole):
    """``:clause:`ID``` links to a clause on the compatibility page."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        clause = next((clause for clause in CLAUSES if clause.id == self.text), None)
        if clause is None:
            return [], [self.inliner.reporter.error(f"no clause {self.text}", line=self.lineno)]
        page = relative_uri(f"{self.env.docname}.html", "docs/compatibility.html")
        address = f"{page}#{anchor(clause)}"
        return [nodes.reference("", clause.id, refuri=address, internal=True)], []
