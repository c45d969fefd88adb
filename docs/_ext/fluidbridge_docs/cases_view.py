"""A page for each clause, with the input of each case and what each release returned.

Table cells and listed changes lead here. Their address names a class or two cases, and some
releases; ``cases.js`` hides the rest. ``.. recorded-cases::`` lists the pages.
"""

from collections import defaultdict
from collections.abc import Iterator
from html import escape
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from paddle_conform.clauses import CLAUSES
from paddle_conform.judge import Status, Verdict
from paddle_conform.model import Text
from paddle_conform.reports import spans, spelling

from .case_addresses import case_anchor, page_of
from .case_fields import FIELDS
from .directive import BilingualDirective, as_html
from .recorded import anchor, recorded_verdicts
from .release_table import label_of


def _by_clause() -> dict[str, list[list[Verdict]]]:
    """For each clause that some recorded target has, the verdicts on each of its cases."""
    by_case = defaultdict(list)
    for verdict in recorded_verdicts():
        if verdict.status not in (Status.ABSENT, Status.NOT_ASKED):
            by_case[verdict.id].append(verdict)
    found = {c.id: [by_case[i] for i in map(c.case_id, c.cases) if i in by_case] for c in CLAUSES}
    return {clause: cases for clause, cases in found.items() if cases}


class RecordedCases(BilingualDirective):
    def run(self) -> list[nodes.Node]:
        items = []
        for cases in _by_clause().values():
            clause = cases[0][0].clause
            target = page_of(clause).removeprefix("docs/") + ".html"
            link = nodes.reference("", "", *self.prose(clause.title), refuri=target, internal=True)
            items.append(nodes.list_item("", nodes.paragraph("", "", link), ids=[anchor(clause)]))
        return [nodes.bullet_list("", *items, ids=["case-pages"])]


def collect_pages(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    """From a template: as docutils nodes, these few thousand rows would double the build time."""
    language = app.config.language[:2]

    def say(text: Text) -> str:
        return as_html(text[language])

    for cases in _by_clause().values():
        clause = cases[0][0].clause
        shown = [_case(verdicts, language) for verdicts in cases]
        lines = "\n".join(line for case in shown for line in case["lines"])
        context = {
            "title": escape(clause.title[language].replace("`", "")),
            "clause": clause,
            "clause_anchor": anchor(clause),
            "cases": shown,
            "fields": {
                name: text
                for name, text in FIELDS.items()
                if any(mark in f"\n{lines}" for mark in (f"\n{name}=", f" {name}="))
            },
            "say": say,
        }
        yield page_of(clause), context, "cases.html"


def _case(verdicts: list[Verdict], language: str) -> dict[str, Any]:
    """Targets that gave the very same result share a row."""
    case = verdicts[0].case
    expectations = [case.expect, *(verdict.expected for verdict in verdicts)]
    rows: dict[tuple[str, int], list[Verdict]] = defaultdict(list)
    for verdict in verdicts:
        found = spelling.outcome(verdict.outcome, *expectations) if verdict.ran else ""
        rows[found, id(verdict.note)].append(verdict)
    call, inputs = spelling.request_parts(case.request)
    return {
        "id": case_anchor(verdicts[0]),
        "name": case.name,
        "apis": " ".join(sorted(case.apis)),
        "call": call,
        "inputs": inputs,
        "expected": spelling.expectation(case.expect),
        "lines": [*inputs, *(found for found, _ in rows)],
        "rows": [
            {
                "targets": " ".join(verdict.target for verdict in same),
                "releases": spans.in_words([verdict.target for verdict in same]),
                "label": label_of(same[0]),
                "note": same[0].note,
                "found": found,
            }
            for (found, _), same in rows.items()
        ],
    }
