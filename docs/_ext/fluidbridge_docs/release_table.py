"""The table of clauses by release. Neighbouring releases that agree share a column, or a cell."""

import itertools
from collections.abc import Sequence

from docutils import nodes
from sphinx.util.osutil import relative_uri

from paddle_conform.judge import Status, Verdict
from paddle_conform.model import PYTORCH, Kind, Text
from paddle_conform.releases import VERSIONS
from paddle_conform.reports import cells, spans
from paddle_conform.targets.recorded import RECORDED

from .directive import BilingualDirective, cell, table
from .recorded import anchor

KINDS = {
    Kind.SILENT: Text("silent", "静默变化"),
    Kind.BUG: Text("bug", "缺陷"),
    Kind.API: Text("API", "接口差异"),
}
_STATUS = {
    Status.CONFORMS: Text("yes", "符合"),
    Status.NOT_RUN: Text("not run", "未运行"),
    Status.NOT_ASKED: Text("not asked", "未测试"),
    Status.ABSENT: Text("–", "–"),
}
_LEGEND = Text(
    "Recorded on a CPU; each cell leads to its inputs and results. "
    "Neighbouring releases that agree are merged. "
    "“yes”: as the clause says. “silent”: other numbers, with no error. "
    "“bug”: in our judgement a fault of that release. “API”: another interface, or an error. "
    "“–”: there is no such API. “not run”: needs a GPU. "
    "“not asked”: no case is written for that target, so nothing is known. "
    "The PyTorch column is torch's own functions and layers, given 1 minus Paddle's momentum.",
    "以上结果录制于 CPU，点击单元格可查看输入和结果。结果相同的相邻版本已合并。"
    "“符合”：与条款一致；“静默变化”：数值不同且不报错；"
    "“缺陷”：我们认为是该版本的缺陷；“接口差异”：接口不同或会报错；"
    "“–”：没有这个 API；“未运行”：需要 GPU；“未测试”：没有针对该目标的用例，结果未知。"
    "PyTorch 一列是 torch 自带函数和层的结果，其 momentum 取 1 减去 Paddle 的动量。",
)

Row = dict[str, cells.Cell]


def release_table(page: BilingualDirective, groups: Sequence[list[Verdict]]) -> list[nodes.Node]:
    """A row for each group, which holds verdicts of one clause."""
    rows = [
        (group, {t: cells.cell([v for v in group if v.target == t]) for t in RECORDED})
        for group in groups
        if any(v.ran or v.status is Status.NOT_RUN for v in group)  # Not about the reference alone.
    ]
    if not rows:
        return []
    same = itertools.groupby(VERSIONS, lambda version: [row[version] for _, row in rows])
    columns = [*(tuple(run) for _, run in same), (PYTORCH,)]
    head = [page.say(Text("Clause", "条款")), *map(spans.heading, columns)]
    body = [_row(page, group[0], row, columns) for group, row in rows]
    legend = nodes.paragraph(text=page.say(_LEGEND), classes=["legend"])
    return [table(head, body, "by-release"), legend]


def _row(
    page: BilingualDirective, first: Verdict, row: Row, columns: Sequence[tuple[str, ...]]
) -> list[nodes.entry]:
    clause = first.clause
    entries = [cell(nodes.reference("", "", *page.prose(clause.title), refid=anchor(clause)))]
    cases = relative_uri(f"{page.env.docname}.html", "docs/cases.html")
    for (found, _), run in itertools.groupby(columns, lambda c: (row[c[0]], PYTORCH in c)):
        merged = list(run)
        targets = [target for column in merged for target in column]
        word = page.say(KINDS[found.kind] if found.kind else _STATUS[found.status])
        shown: nodes.Node = nodes.Text(word)
        if found.status not in (Status.ABSENT, Status.NOT_ASKED):
            address = f"{cases}#{anchor(clause, targets[0])}"
            tip = page.say(spans.in_words(targets))
            shown = nodes.reference("", word, refuri=address, internal=True, reftitle=tip)
        style = f"kind-{found.kind.value}" if found.kind else found.status.value.replace(" ", "-")
        entries.append(cell(shown, css=style))
        if len(merged) > 1:
            entries[-1]["morecols"] = len(merged) - 1
    return entries
