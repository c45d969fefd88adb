"""The table of clauses by release. Neighbouring releases that agree share a column, or a cell."""

import itertools
from collections.abc import Sequence

from docutils import nodes

from paddle_conform.judge import Status, Verdict
from paddle_conform.model import PYTORCH, Kind, Text
from paddle_conform.releases import VERSIONS
from paddle_conform.reports import cells, spans
from paddle_conform.targets.recorded import RECORDED

from .case_addresses import case_address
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
    "Each row is a clause: one statement of expected behaviour, given in full below the table. "
    "Each cell says how real releases did on a CPU, and links to their inputs and results. "
    "Neighbouring releases that agree share a cell. "
    "“yes”: as the clause says. “silent”: different numbers, with no error. "
    "“bug”: in our judgement a fault of that release. “API”: a different interface, or an error. "
    "“–”: the release has no such API. “not run”: it needs a GPU. "
    "“not asked”: no test is written for that column, so nothing is known. "
    "The PyTorch column shows torch's own functions and layers, "
    "with momentum set to 1 minus Paddle's.",
    "每一行是一个条款，即对一项预期行为的描述，全文见表格下方。"
    "单元格是真实版本在 CPU 上的运行结果，点击可查看输入和输出；结果相同的相邻版本已合并。"
    "“符合”：与条款一致；“静默变化”：数值不同且不报错；"
    "“缺陷”：我们认为是该版本的缺陷；“接口差异”：接口不同或会报错；"
    "“–”：该版本没有这个 API；“未运行”：需要 GPU；“未测试”：没有针对这一列的用例，结果未知。"
    "PyTorch 一列是 torch 自带函数和层的结果，其 momentum 取 1 减去 Paddle 的动量。",
)

Row = dict[str, cells.Cell]


def label_of(verdict: Verdict) -> Text:
    if verdict.status is Status.CONFORMS:
        return Text("as expected", "符合预期")
    return KINDS[verdict.note.kind] if verdict.note else _STATUS[verdict.status]


def release_table(
    page: BilingualDirective, groups: Sequence[list[Verdict]], apis: str
) -> list[nodes.Node]:
    """A row for each group, which holds verdicts of one clause on cases that call those APIs."""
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
    body = [_row(page, group, row, columns, apis) for group, row in rows]
    legend = nodes.paragraph(text=page.say(_LEGEND), classes=["legend"])
    return [legend, table(head, body, "by-release")]


def _row(
    page: BilingualDirective,
    group: list[Verdict],
    row: Row,
    columns: Sequence[tuple[str, ...]],
    apis: str,
) -> list[nodes.entry]:
    clause = group[0].clause
    entries = [cell(nodes.reference("", "", *page.prose(clause.title), refid=anchor(clause)))]
    entries[0]["ids"] = [f"row-{anchor(clause)}"]
    for (found, _), run in itertools.groupby(columns, lambda c: (row[c[0]], PYTORCH in c)):
        merged = list(run)
        targets = [target for column in merged for target in column]
        word = page.say(KINDS[found.kind] if found.kind else _STATUS[found.status])
        shown: nodes.Node = nodes.Text(word)
        if found.status not in (Status.ABSENT, Status.NOT_ASKED):
            own = [v for v in group if v.target in targets and v.status is found.status]
            first = min(own, key=lambda verdict: clause.cases.index(verdict.case))
            address = case_address(page.env.docname, first, api=apis, releases=",".join(targets))
            tip = page.say(spans.in_words(targets))
            shown = nodes.reference("", word, refuri=address, internal=True, reftitle=tip)
        style = f"kind-{found.kind.value}" if found.kind else found.status.value.replace(" ", "-")
        entries.append(cell(shown, css=style))
        if len(merged) > 1:
            entries[-1]["morecols"] = len(merged) - 1
    return entries
