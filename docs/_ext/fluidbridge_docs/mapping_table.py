"""``mapping-table::`` lists every row of the mapping, with its first example before and after."""

import ast
import re

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from paddle_conform.model import Text
from paddle_migrate import helpers
from paddle_migrate.catalog import message
from paddle_migrate.mapping.loader import Row, Table, tables
from proof import routes
from proof.rows import EARLIER, RELEASES, Case

from .directive import BilingualDirective, cell, filled, table

_HEAD = (Text("Name", "名称"), Text("Before and after", "迁移前后"))
_ALSO = Text("Also `{}`.", "也适用于 `{}`。")
_METHOD = Text("Also as a method of a tensor.", "也适用于 Tensor 的同名方法。")
_OLD_IR = Text("Needs the old IR on 3.3.", "在 3.3 上需要旧 IR。")
_NOT_RUN = Text("Not run on {}.", "未在 {} 上运行。")
_NEVER_RUN = Text("Not run on any release.", "未在任何版本上运行。")
_PARTLY_RUN = Text("Some examples were not run on {}.", "部分示例未在 {} 上运行。")
_SET_UP = re.compile(r"use_old_ir\(\)|paddle\.enable_static\(\)$")


def after(case: Case) -> str:
    """The migrated example, without the imports, helpers and set-up that the tool adds."""
    text = routes.migrated(case, ("1.8" if case.row.is_fluid else "2.0", "3.3")).text
    lines, kept = text.splitlines(), []
    for statement in ast.parse(text).body:
        first = min(n.lineno for n in (statement, *getattr(statement, "decorator_list", ())))
        code = "\n".join(lines[first - 1 : statement.end_lineno])
        is_added = isinstance(statement, ast.Import) or _SET_UP.match(code)
        if (code in case.text or not is_added) and getattr(
            statement, "name", ""
        ) not in helpers.homes():
            kept.append(code)
    return "\n".join([*kept[:-1], kept[-1].removeprefix("result = ")])


class MappingTable(BilingualDirective):
    def run(self) -> list[nodes.Node]:
        return [self._section(listed) for listed in tables() if listed.rows]

    def _section(self, listed: Table) -> nodes.section:
        title = self.say(Text(**listed.title))
        section = nodes.section(ids=[f"table-{listed.subject.replace('_', '-')}"])
        section += nodes.title(title, title)
        rows = [self._row(routes.first_case(listed, row)) for row in listed.rows]
        section += table([self.say(text) for text in _HEAD], rows, "mapping")
        return section

    def _row(self, case: Case) -> list[nodes.entry]:
        new = after(case)
        sides = (("- ", case.text), ("+ ", new)) if new != case.text else (("  ", new),)
        diff = "\n".join(sign + line for sign, code in sides for line in code.splitlines() if line)
        shown = nodes.entry("", nodes.literal_block(diff, diff, language="diff"))
        for remark in self._remarks(case.row):
            shown += nodes.paragraph("", "", *self.prose(remark))
        return [cell(nodes.literal(text=case.row.name.removeprefix("fluid."))), shown]

    def _remarks(self, row: Row) -> list[Text]:
        found = [filled(_ALSO, name) for name in row.also]
        for note in dict.fromkeys(form.message for form in (*row.forms, *row.reviews) if form.note):
            found.append(filled(Text(**message(note).text), api=row.name))
        found += [_METHOD] * row.method + [_OLD_IR] * row.old_ir
        if any("not 1.7" in example for example in row.examples):
            found.append(filled(_PARTLY_RUN, EARLIER))
        if set(row.not_run) == set(RELEASES):
            return [*found, _NEVER_RUN]
        return found + [filled(_NOT_RUN, release) for release in row.not_run]


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_directive("mapping-table", MappingTable)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
