"""Where a clause's cases are on the site. ``cases.js`` says what a query may ask for."""

from urllib.parse import urlencode

from docutils import nodes
from sphinx.util.osutil import relative_uri

from paddle_conform.judge import Verdict
from paddle_conform.model import Clause


def page_of(clause: Clause) -> str:
    return f"docs/cases/{nodes.make_id(clause.id)}"


def case_anchor(verdict: Verdict) -> str:
    return nodes.make_id(f"case-{verdict.case.name}")


def case_address(docname: str, verdict: Verdict, **query: str) -> str:
    page = relative_uri(f"{docname}.html", f"{page_of(verdict.clause)}.html")
    return f"{page}?{urlencode(query, safe='*,@')}#{case_anchor(verdict)}"
