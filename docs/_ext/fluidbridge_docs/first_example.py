"""The small migration that the front page, the guide and the README show.

Running this module migrates ``docs/first_example/train.py``, compares the two scripts on the real
releases, records what the commands print, and rewrites the README's copy.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes

from paddle_conform.errors import CannotRun
from paddle_conform.model import Text, digest
from paddle_conform.recording import script_runs
from paddle_conform.releases import named

from .directive import BilingualDirective, listing

SCRIPT = Path(__file__).parents[2] / "first_example" / "train.py"
README = Path(__file__).parents[3] / "README.md"
OLD, NEW = "1.8", "3.3"
FIX = f"paddle-migrate fix src --from {OLD} --to {NEW}"
COMPARE = f"paddle-migrate compare old/train.py src/train.py --old-python {OLD} --new-python {NEW}"
_PARTS = ("diff", "compare-en", "compare-zh")
_IN_README = re.compile(r"(?<=<!-- first example: generated -->\n).*?(?=<!-- end -->)", re.DOTALL)


def _key(part: str) -> str:
    return digest(f"{part}\n{FIX}\n{COMPARE}\n{SCRIPT.read_text('utf-8')}")


def recorded(part: str) -> str:
    return script_runs.recorded_output(SCRIPT.parent, str(named(NEW)), part, _key(part))


def hunks(printed: str) -> str:
    """The changed lines in what ``fix`` printed, without the findings around them."""
    found = re.search(r"^@@.*\n((?:[-+ @].*\n)+)", printed, re.MULTILINE)
    if found is None:
        raise CannotRun(f"`{FIX}` printed no diff:\n{printed}")
    return re.sub(r"(?m) +$", "", found[1])


def _outputs() -> Iterator[str]:
    """One for each of the parts."""
    with tempfile.TemporaryDirectory() as folder:

        def run(command: str, status: int = 0) -> str:
            words = [sys.executable, "-m", "paddle_migrate", *shlex.split(command)[1:]]
            english = os.environ | {"LC_ALL": "C.UTF-8"}
            done = subprocess.run(words, cwd=folder, env=english, capture_output=True, text=True)
            if done.returncode != status:
                raise CannotRun(f"`{command}` failed:\n{done.stdout}{done.stderr}")
            return done.stdout

        for name in ("old", "src"):
            Path(folder, name).mkdir()
            shutil.copy(SCRIPT, Path(folder, name))
        yield hunks(run(FIX, status=1))
        run(f"{FIX} --write")
        for language in ("en", "zh"):
            yield run(f"{COMPARE} --language {language}")


def readme_with_example() -> str:
    shown = (
        f"```diff\n{recorded('diff')}```\n\n```console\n$ {COMPARE}\n{recorded('compare-en')}```\n"
    )
    return _IN_README.sub(lambda _: shown, README.read_text("utf-8"))


class FirstExample(BilingualDirective):
    """``first-example:: diff`` or ``first-example:: compare``: a command's recorded output."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        for path in (SCRIPT, *SCRIPT.parent.glob("*.json")):
            self.env.note_dependency(path)
        try:
            if self.arguments == ["diff"]:
                caption = Text("The diff of train.py", "train.py 的 diff")
                return [listing(self.say(caption), recorded("diff"), "diff")]
            output = recorded(f"compare-{self.config.language[:2]}")
        except CannotRun as error:
            raise self.error(str(error)) from error
        caption = Text("What compare printed, on a CPU", "compare 在 CPU 上的输出")
        shown = listing(self.say(caption), output, "text")
        for block in shown.findall(nodes.literal_block):
            block["classes"].append("translated")
        return [shown]


def main() -> int:
    try:
        keys = {part: _key(part) for part in _PARTS}
        outcomes = [script_runs.of_output(output) for output in _outputs()]
        script_runs.record(SCRIPT.parent, str(named(NEW)), keys, lambda _: outcomes)
    except CannotRun as error:
        print(error, file=sys.stderr)
        return 2
    README.write_text(readme_with_example(), "utf-8")
    print("Recorded the first example, and wrote it into the README")
    return 0


if __name__ == "__main__":
    sys.exit(main())
