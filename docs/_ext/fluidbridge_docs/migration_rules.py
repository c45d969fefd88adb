"""The guide's generated parts.

``migration-example:: RULE/NAME`` shows an example before and after, with its recorded output.
``migration-rules::`` gives every rule a section, with its messages and examples.
"""

import ast
import math
import re

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from paddle_conform.errors import CannotRun
from paddle_conform.model import Text
from paddle_migrate import Kind, helpers
from paddle_migrate.catalog import Example, Rule, rules
from paddle_migrate.cli.report import KINDS
from proof.examples import Run, afters, before, numbers, rule_examples

from .directive import BilingualDirective, cell, filled, listing, table

_BEFORE = Text("Before", "迁移前")
_AFTER = Text("After", "迁移后")
_BY_HAND = Text("After your own edit", "手动修改后")
_BADGES = {Kind.REWRITTEN: "kind-api", Kind.REVIEW: "kind-bug", Kind.MANUAL: "kind-silent"}


def _without_long_helpers(code: str) -> str:
    """Each keeps its docstring. In full they would bury the few lines that the example is about."""
    lines = code.splitlines()
    for node in reversed(ast.parse(code).body):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name in helpers.homes():
            body = slice(node.body[0].end_lineno, node.end_lineno)
            lines[body] = ["    ..."] if len(lines[body]) > 20 else lines[body]
    return "\n".join(lines)


def _agree(first: Run, second: Run) -> bool:
    pairs = zip(numbers(first.recorded_output()), numbers(second.recorded_output()), strict=True)
    return all(math.isclose(a, b, rel_tol=1e-6) for a, b in pairs)


class _Examples(BilingualDirective):
    def example(self, example: Example) -> list[nodes.Node]:
        old, new = before(example), afters(example)
        # For 3.3 a static script also gains a long set-up, which only its own rule shows.
        wanted = "3.3.1" if example.name.startswith("static-ir/") else "2.6.2"
        listed = next((run for run in new if run.release == wanted), new[-1])
        code = listed.code if wanted == "3.3.1" else _without_long_helpers(listed.code)
        shown = [
            listing(self.say(_BEFORE), old.code, "python"),
            listing(self.say(_BY_HAND if example.by_hand else _AFTER), code, "python"),
        ]
        groups: list[list[Run]] = []
        try:
            for run in (old, *new):
                group = next((group for group in groups if _agree(group[0], run)), [])
                groups += [] if group else [group]
                group.append(run)
            for group in groups:
                caption = self.output_caption(run.release for run in group)
                shown.append(listing(caption, group[0].recorded_output(), "text"))
        except CannotRun as error:
            raise self.error(str(error)) from error
        return shown


class MigrationExample(_Examples):
    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        for example in rule_examples():
            if example.name == self.arguments[0]:
                return self.example(example)
        raise self.error(f"no rule has the example {self.arguments[0]}")


class MigrationRules(_Examples):
    def run(self) -> list[nodes.Node]:
        rows = [
            [
                cell(nodes.reference("", "", nodes.literal(text=rule.id), refid=rule.id)),
                cell(*self.prose(Text(**rule.title))),
            ]
            for rule in rules().values()
        ]
        head = [self.say(Text("Rule", "规则")), self.say(Text("Subject", "内容"))]
        return [table(head, rows, "rule-index"), *map(self._section, rules().values())]

    def _section(self, rule: Rule) -> nodes.section:
        section = nodes.section(ids=[rule.id])
        section += nodes.title(rule.id, rule.id)
        section += nodes.paragraph("", "", nodes.strong("", "", *self.prose(Text(**rule.title))))
        section += nodes.paragraph("", "", *self.prose(Text(**rule.why)))
        rows = []
        for message in rule.messages.values():
            kind = Kind(message.kind)
            label = KINDS[self.config.language[:2]][kind]
            fields = dict.fromkeys(re.findall(r"\{(\w+)\}", message.text["en"]), "…")
            words = filled(Text(**message.text), **fields)
            badge = nodes.inline(label, label, classes=["badge-kind", _BADGES[kind]])
            rows.append([cell(badge), cell(*self.prose(words))])
        head = [self.say(Text("Kind", "类别")), self.say(Text("Message", "提示"))]
        section += table(head, rows, "rule-messages")
        for example in rule.examples:
            section += self.example(example)
        return section


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_directive("migration-example", MigrationExample)
    app.add_directive("migration-rules", MigrationRules)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
