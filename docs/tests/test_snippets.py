"""A listing runs when it is copied alone."""

import code
import html
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PYTHON = re.compile(
    r'<div class="([^"]*highlight-(?:[Pp]ython3?|default)\b[^"]*)"[^>]*>'
    r'<div class="highlight"><pre>(.*?)</pre>',
    re.DOTALL,
)
SESSIONS = [
    f"{path.parent.name}/{path.name.split('.')[0]}"
    for top in ("api_reference", "docs", "migration")
    for path in sorted((ROOT / top).glob("*.en.*"))
    if ">>> " in path.read_text("utf-8")
]


def test_no_script_needs_a_name_from_another(site, tmp_path):
    """Other tests run these scripts, most of them on a real Paddle."""
    for path in (site.html / "en").rglob("*.html"):
        for number, (classes, markup) in enumerate(PYTHON.findall(path.read_text("utf-8"))):
            if "fragment" not in classes:  # Which has no copy button.
                script = tmp_path / f"{path.parent.name}.{path.stem}.{number}.py"
                script.write_text(html.unescape(re.sub("<[^>]+>", "", markup)), "utf-8")
    assert len(list(tmp_path.iterdir())) > 100
    options = ["--isolated", "--no-cache", "--select", "F821", "--output-format", "concise"]
    done = subprocess.run(
        [sys.executable, "-m", "ruff", "check", *options, tmp_path], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


class Prompt(code.InteractiveConsole):
    def showtraceback(self, *arguments, **keywords):
        raise  # The error that the console is handling.

    showsyntaxerror = showtraceback


@pytest.mark.parametrize("name", SESSIONS)
def test_a_copied_session_runs_at_a_fresh_prompt(page, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page.context.grant_permissions(["clipboard-read"])
    page.goto(f"en/{name}.html")
    buttons = page.locator(".highlight-pycon button.copybtn").all()
    assert buttons
    for button in buttons:
        button.click()
        prompt = Prompt()
        for line in [*page.evaluate("navigator.clipboard.readText()").splitlines(), ""]:
            unfinished = prompt.push(line)
        assert not unfinished
