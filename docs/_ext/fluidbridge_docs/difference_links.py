"""The role ``difference`` links to the recorded example of one silent change, by its name."""

from docutils import nodes
from sphinx.util.docutils import SphinxRole
from sphinx.util.osutil import relative_uri

from paddle_conform.model import Text
from proof import differences

_LABEL = Text("example", "示例")


class DifferenceLink(SphinxRole):
    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        if not any(d.name == self.text for s in differences.subjects() for d in s.differences):
            return [], [self.inliner.reporter.error(f"no difference {self.text}", line=self.lineno)]
        page = relative_uri(f"{self.env.docname}.html", "migration/silent.html")
        label = _LABEL[self.config.language[:2]]
        address = f"{page}#difference-{self.text}"
        return [nodes.reference("", label, refuri=address, internal=True)], []
