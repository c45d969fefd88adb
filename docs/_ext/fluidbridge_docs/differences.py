"""``differences::`` lists what changed between releases, each with its recorded example."""

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from paddle_conform.errors import CannotRun
from paddle_conform.model import Text
from proof import differences
from proof.differences import Difference, Run, Subject

from .directive import BilingualDirective, cell, listing, table

_HANDLINGS = {
    "harmless": (Text("harmless", "无影响"), "kind-api"),
    "kept": (Text("kept", "已保持"), "kind-api"),
    "reported": (Text("reported", "会提示"), "kind-silent"),
}
_HEAD = Text("Before", "原来"), Text("Today", "现在"), Text("The tool", "工具的处理")


class Differences(BilingualDirective):
    def run(self) -> list[nodes.Node]:
        try:
            return [self._section(subject) for subject in differences.subjects()]
        except CannotRun as error:
            raise self.error(str(error)) from error

    def _section(self, subject: Subject) -> nodes.section:
        title = self.say(Text(**subject.title))
        section = nodes.section("", nodes.title(title, title), ids=[subject.name.replace("_", "-")])
        rows = [row for difference in subject.differences for row in self._rows(difference)]
        section += table([self.say(text) for text in _HEAD], rows, "differences")
        return section

    def _rows(self, difference: Difference) -> list[list[nodes.entry]]:
        words, css = _HANDLINGS[difference.handling]
        badge = nodes.inline(text=self.say(words), classes=["badge-kind", css])
        link = nodes.reference("", "", nodes.literal(text=difference.rule))
        link["refuri"] = f"rules.html#{difference.rule}"
        was = cell(*self.prose(Text(**difference.was)))
        was["ids"] = [f"difference-{difference.name}"]
        now = cell(*self.prose(Text(**difference.now)))
        example = nodes.entry("", *self._example(difference), morecols=2, classes=["example"])
        return [[was, now, cell(badge, nodes.Text(" "), link)], [example]]

    def _example(self, difference: Difference) -> list[nodes.Node]:
        old = differences.before(difference)
        caption = Text(f"For Paddle {old.release}", f"Paddle {old.release} 的代码")
        shown = [listing(self.say(caption), old.code, "python")]
        shown += self._outputs([old], Text("", ""))
        if difference.plain == difference.before:
            shown += self._outputs(
                differences.plains(difference), Text("Unchanged. ", "不作改动，")
            )
        elif difference.plain:
            caption = Text("With only the names changed", "只改 API 名称")
            shown.append(listing(self.say(caption), difference.plain, "python"))
            shown += self._outputs(differences.plains(difference), Text("", ""))
        after = Text("After fix. ", "运行 fix 之后，")
        shown += self._outputs(differences.afters(difference), after)
        opening = f"<details><summary>{self.say(Text('Example', '示例'))}</summary>"
        start, end = (nodes.raw("", html, format="html") for html in (opening, "</details>"))
        return [start, *shown, end]

    def _outputs(self, runs: list[Run], prefix: Text) -> list[nodes.Node]:
        """Releases that agree share a listing."""
        groups: list[list[Run]] = []
        for run in runs:
            if groups and differences.same_output(groups[-1][0].output, run.output):
                groups[-1].append(run)
            else:
                groups.append([run])
        return [
            listing(
                self.say(prefix) + self.output_caption(run.release for run in group),
                group[0].output,
                "text",
            )
            for group in groups
        ]


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_directive("differences", Differences)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
