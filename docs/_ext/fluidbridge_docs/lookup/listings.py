"""The examples of the rules and of the silent changes, as listings that name their release."""

import ast
import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from paddle_conform.model import Text
from paddle_migrate import helpers
from paddle_migrate.catalog import Example
from proof import differences, examples
from proof.differences import Difference

from ..directive import filled

BEFORE = Text("Before, for Paddle {}", "迁移前：Paddle {} 的代码")
AFTER = Text("After, for Paddle {}", "迁移后：Paddle {} 的代码")
_BY_HAND = Text("After your own edit, for Paddle {}", "手动修改后：Paddle {} 的代码")
_RENAMED = Text("With only the names changed, for Paddle {}", "只改 API 名称：Paddle {} 的代码")
_OUTPUT = Text("Output of Paddle {}, on a CPU", "Paddle {} 在 CPU 上的输出")
_UNCHANGED = Text(
    "Output of the same code on Paddle {}, on a CPU", "代码不作改动，Paddle {} 在 CPU 上的输出"
)
_FIXED = Text(
    "Output after paddle-migrate fix, of Paddle {} on a CPU",
    "运行 paddle-migrate fix 之后，Paddle {} 在 CPU 上的输出",
)
_LONG_HELPER = 20


class Listing(NamedTuple):
    caption: Text
    code: str
    language: str = "text"
    is_folded: bool = False


def for_releases(caption: Text, releases: Iterable[str]) -> Text:
    listed = list(releases)
    return Text(caption.en.format(", ".join(listed)), caption.zh.format("、".join(listed)))


def _outputs(
    caption: Text, printed: Sequence[tuple[str, str]], agree: Callable[[str, str], bool]
) -> list[Listing]:
    """From pairs of a release and its output. Releases that agree share a listing."""
    groups: dict[str, list[str]] = {}
    for release, output in printed:
        same = next((other for other in groups if agree(other, output)), output)
        groups.setdefault(same, []).append(release)
    return [Listing(for_releases(caption, releases), text) for text, releases in groups.items()]


def _agree_to_six_digits(first: str, second: str) -> bool:
    pairs = zip(examples.numbers(first), examples.numbers(second), strict=True)
    return all(math.isclose(a, b, rel_tol=1e-6) for a, b in pairs)


def _shortened(code: str) -> str:
    """A long helper keeps only its docstring, or it would bury the lines that matter."""
    lines = code.splitlines()
    for node in reversed(ast.parse(code).body):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name in helpers.homes():
            body = slice(node.body[0].end_lineno, node.end_lineno)
            lines[body] = ["    ..."] if len(lines[body]) > _LONG_HELPER else lines[body]
    return "\n".join(lines)


def _of_example(example: Example) -> list[Listing]:
    old, new = examples.before(example), examples.afters(example)
    # For 3.3 a static script also gains a long set-up, which only its own rule shows.
    wanted = "3.3.1" if example.name.startswith("static-ir/") else "2.6.2"
    run = next((run for run in new if run.release == wanted), new[-1])
    caption = filled(_BY_HAND if example.by_hand else AFTER, run.release)
    short = _shortened(run.code)
    after = [Listing(caption, run.code, "python")]
    if short != run.code.rstrip("\n"):
        brief = Text(
            f"{caption.en}, with long helpers left out", f"{caption.zh}（省略较长的辅助函数）"
        )
        whole = Text(f"{caption.en}, in full", f"{caption.zh}（完整）")
        after = [Listing(brief, short, "fragment"), Listing(whole, run.code, "python", True)]
    printed = [(run.release, run.recorded_output()) for run in (old, *new)]
    return [
        Listing(filled(BEFORE, old.release), old.code, "python"),
        *after,
        *_outputs(_OUTPUT, printed, _agree_to_six_digits),
    ]


def of_rules() -> dict[str, list[Listing]]:
    """By the example's name."""
    return {example.name: _of_example(example) for example in examples.rule_examples()}


def _of_difference(difference: Difference) -> list[Listing]:
    def outputs(caption: Text, runs: list[differences.Run]) -> list[Listing]:
        printed = [(run.release, run.output) for run in runs]
        return _outputs(caption, printed, differences.same_output)

    old, plains = differences.before(difference), differences.plains(difference)
    shown = [Listing(filled(BEFORE, old.release), old.code, "python"), *outputs(_OUTPUT, [old])]
    if difference.plain == difference.before:
        shown += outputs(_UNCHANGED, plains)
    elif difference.plain:
        caption = for_releases(_RENAMED, (run.release for run in plains))
        shown += [Listing(caption, difference.plain, "python"), *outputs(_OUTPUT, plains)]
    return shown + outputs(_FIXED, differences.afters(difference))


def every_difference() -> list[Difference]:
    return [entry for subject in differences.subjects() for entry in subject.differences]


def of_differences() -> dict[tuple[str, str], list[Listing]]:
    """By subject and name."""
    return {(entry.subject, entry.name): _of_difference(entry) for entry in every_difference()}
