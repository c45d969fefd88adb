"""Directives that show code with its recorded output: ``example`` and the error index's two."""

from collections.abc import Iterator
from textwrap import indent

from docutils import nodes

from paddle_conform.errors import CannotRun
from paddle_conform.model import REFERENCE, Text
from paddle_conform.releases import runs_of
from paddle_conform.reports import spans

from .directive import BilingualDirective, listing
from .examples import ERRORS, FIXES, Block, example

_TITLES = {
    "paddle2": Text("Paddle 2.x", "Paddle 2.x"),
    "fluid": Text("fluid", "fluid"),
    "reference": Text("PyTorch reference", "PyTorch 参考实现"),
}
_NOT_RUN = Text("Not run: this block needs GPUs.", "未运行：这段代码需要 GPU。")
_ON_REFERENCE = Text("Output with PyTorch, on a CPU", "使用 PyTorch 在 CPU 上的输出")


class _Recorded(BilingualDirective):
    required_arguments = 1

    def outputs(self, block: Block) -> Iterator[tuple[str, str]]:
        """Each distinct output, after a caption that names the releases that printed it."""
        by_output: dict[str, list[str]] = {}
        for target in block.targets:
            by_output.setdefault(block.recorded_output(target), []).append(target)
        for output, targets in by_output.items():
            if targets == [REFERENCE]:
                yield self.say(_ON_REFERENCE), output
            else:
                yield self.output_caption(map(spans.heading, runs_of(targets))), output


class ExampleTabs(_Recorded):
    """An example's blocks, in synchronised tabs."""

    def run(self) -> list[nodes.Node]:
        try:
            tabs = "\n\n".join(map(self._tab, example(self.arguments[0])))
        except (CannotRun, OSError) as error:
            raise self.error(str(error)) from error
        return self.parse_text_to_nodes(_directive("tab-set::", ":sync-group: framework", tabs))

    def _tab(self, block: Block) -> str:
        tab = block.path.stem
        self.env.note_dependency(block.path)
        code = _directive("code-block:: python", "", block.code)
        body = "\n\n".join([code, *self._results(block)])
        return _directive(f"tab-item:: {self.say(_TITLES[tab])}", f":sync: {tab}", body)

    def _results(self, block: Block) -> Iterator[str]:
        if not block.targets:
            yield _directive("container:: not-run", "", self.say(_NOT_RUN))
        for caption, output in self.outputs(block):
            yield _directive("code-block:: text", f":caption: {caption}", output)


class ErrorText(_Recorded):
    """The error that a script of ``docs/errors`` raised, with the script folded away."""

    def run(self) -> list[nodes.Node]:
        try:
            block = Block.read(ERRORS / f"{self.arguments[0]}.py")
            self.env.note_dependency(block.path)
            text = block.recorded_output(block.targets[0])
        except (CannotRun, OSError) as error:
            raise self.error(str(error)) from error
        where = "PyTorch" if block.targets[0] == REFERENCE else f"Paddle {block.targets[0]}"
        title = self.say(Text("The script that raised it, on {}", "在 {} 上触发该报错的脚本"))
        opening = f"<details><summary>{title.format(where)}</summary>"
        return [
            nodes.literal_block(text, text, language="text", classes=["error-text"]),
            nodes.raw("", opening, format="html"),
            nodes.literal_block(block.code, block.code, language="python"),
            nodes.raw("", "</details>", format="html"),
        ]


class ErrorFix(_Recorded):
    """A script of ``docs/errors/fixes``, with what it printed."""

    def run(self) -> list[nodes.Node]:
        try:
            block = Block.read(FIXES / f"{self.arguments[0]}.py")
            self.env.note_dependency(block.path)
            outputs = list(self.outputs(block))
        except (CannotRun, OSError) as error:
            raise self.error(str(error)) from error
        return [
            listing(self.say(Text("The fix", "修正后的写法")), block.code, "python"),
            *(listing(caption, output, "text") for caption, output in outputs),
        ]


def _directive(head: str, options: str, body: str) -> str:
    return f".. {head}\n" + indent(f"{options}\n\n{body}".rstrip(), "   ")
