"""What each real release needs, from the table that ``paddle-conform install`` follows.

``release-needs::`` is that table, and ``release-recipes::`` has the commands to run by hand.
"""

from pathlib import Path

from docutils import nodes

from paddle_conform import releases
from paddle_conform.model import Text
from paddle_conform.oracles import recipe
from paddle_conform.releases import RELEASES, Release

from .directive import BilingualDirective, cell, filled, table

_HEAD = (
    Text("Release", "版本"),
    Text("Package on PyPI", "PyPI 上的包"),
    Text("Python", "Python"),
    Text("Also needs", "还需要"),
    Text("Runs on", "平台"),
)
_PLATFORMS = {"linux-x86_64": "Linux x86-64", "darwin-arm64": "macOS arm64"}


class ReleaseNeeds(BilingualDirective):
    def run(self) -> list[nodes.Node]:
        self.env.note_dependency(releases.__file__)
        return [table(list(map(self.say, _HEAD)), list(map(self._row, RELEASES)), "release-needs")]

    def _row(self, release: Release) -> list[nodes.entry]:
        needs = [Text("a C compiler", "C 编译器")] * release.needs_dl_sym
        if release.libraries:
            words = Text("`{}` from conda-forge", "conda-forge 的 `{}`")
            needs.append(filled(words, release.libraries))
        return [
            cell(nodes.Text(release.version)),
            cell(nodes.literal(text=release.wheel)),
            cell(nodes.Text(self.listed(release.pythons))),
            cell(*(node for need in needs for node in self.prose(need))),
            cell(nodes.Text(self.listed(_PLATFORMS[name] for name in release.platforms))),
        ]


class ReleaseRecipes(BilingualDirective):
    def run(self) -> list[nodes.Node]:
        for module in (releases, recipe):
            self.env.note_dependency(str(module.__file__))
        oldest = RELEASES[0].pythons[0]
        folder = Path(f"python-{oldest}")
        fetch = recipe.from_conda_forge("micromamba", folder, f"python={oldest}").in_shell()
        title = filled(Text("If you have no Python {}", "如果没有 Python {}"), oldest)
        shown = self.folded(self.say(title), f'{fetch}\nPATH="$PWD/{folder}/bin:$PATH"')
        for release in RELEASES:
            shown += self.folded(f"Paddle {release.version}", recipe.by_hand(release).rstrip())
        return shown

    def folded(self, title: str, commands: str) -> list[nodes.Node]:
        return [
            nodes.raw("", f"<details><summary>{title}</summary>", format="html"),
            nodes.literal_block(commands, commands, language="sh"),
            nodes.raw("", "</details>", format="html"),
        ]
