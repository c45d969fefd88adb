"""What a copy button copies must run: no prompts, no output, and no diff or part of a file."""

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.directives.code import LiteralInclude

_CUTS = {"lines", "pyobject", "start-after", "start-at", "end-before", "end-at"}


def set_up_copying(app: Sphinx, config: Config) -> None:
    config.copybutton_prompt_text = r">>> |\.\.\. |\.\.\.$|\$ "
    config.copybutton_prompt_is_regexp = True
    config.copybutton_selector = ":not(.highlight-diff, .fragment) > div.highlight pre"


class IncludeMarkingFragments(LiteralInclude):
    def run(self) -> list[nodes.Node]:
        if _CUTS & self.options.keys():
            self.options["class"] = [*self.options.get("class", []), "fragment"]
        return super().run()
