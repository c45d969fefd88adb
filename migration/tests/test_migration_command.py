"""The command line, the hook, and the commands that the guide prints."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from paddle_conform import oracles
from paddle_migrate.catalog import LANGUAGES, rules

GUIDE = Path(__file__).parents[1]
SCRIPT = GUIDE / "proof" / "scripts" / "st_set_gradient_clip.py"


def blocks(language):
    followed = {"index.en.md", "training_got_worse.en.md"}  # By docs/tests/test_first_steps.py.
    paths = [path for path in sorted(GUIDE.glob("*.en.md")) if path.name not in followed]
    pages = "".join(path.read_text("utf-8") for path in paths)
    return re.findall(rf"^```{language}\n(.*?)^```", pages, re.DOTALL | re.MULTILINE)


def test_a_diff_comes_first_and_a_second_run_is_clean(command, old):
    Path("a.py").write_text(old, "utf-8")
    status, said, _ = command("fix", "a.py")
    assert (status, Path("a.py").read_text("utf-8")) == (1, old)
    assert "+clip = paddle.nn.ClipGradByValue(max=2, min=-1)" in said
    assert "a.py:3:8: clip-class [rewritten] " in said
    assert said.endswith("Findings: 1 rewritten, 0 to review, 0 left for you.\n")
    assert command("fix", "a.py", "--write")[0] == 0
    assert command("fix", "a.py")[0] == 0


@pytest.mark.parametrize("write", [[], ["--write"]])
def test_positions_are_those_of_the_file_on_disk(command, write):
    Path("a.py").write_text(SCRIPT.read_text().replace("layers.fc", "layers.unheard_of"))
    status, said, _ = command("fix", "a.py", "--format", "json", *write)
    report, lines = json.loads(said), Path("a.py").read_text().splitlines()
    assert (status, report["format"], report["files"][0]["written"]) == (1, 1, bool(write))
    remaining = [f for f in report["files"][0]["findings"] if f["rule"] == "fluid-remains"]
    assert len(remaining) == 2
    assert all(lines[f["line"] - 1][f["column"] - 1 :].startswith("fluid.") for f in remaining)


def test_messages_follow_the_locale_or_the_option(command, old, monkeypatch):
    Path("a.py").write_text(old, "utf-8")
    assert "[已改写] 已改为" in command("fix", "a.py", "--language", "zh")[1]
    monkeypatch.setenv("LC_ALL", "zh_CN.UTF-8")
    assert "无法读取" in command("fix", "b.py")[2]


def test_standard_input_is_a_filter_that_loads_no_framework(old, new):
    code = (
        "import sys; from paddle_migrate.cli import main; main(['fix', '-', '--write']);"
        "assert not {'paddle', 'torch', 'numpy', 'paddle_conform'} & set(sys.modules)"
    )
    for given, expected in ((old, new), ("f(", "f(")):
        done = subprocess.run(
            [sys.executable, "-c", code], input=given.encode(), capture_output=True, check=True
        )
        assert done.stdout.decode() == expected
        assert b"<stdin>:" in done.stderr


def test_many_files_give_the_same_in_several_processes(tmp_path, old, new):
    for index in range(120):
        (tmp_path / f"{index:03}.py").write_text(old, "utf-8")
    arguments = [sys.executable, "-m", "paddle_migrate", "fix", ".", "000.py", "--write"]
    said = subprocess.run(arguments, cwd=tmp_path, capture_output=True, check=True).stdout.decode()
    assert re.findall(r"^(\d+)\.py", said, re.MULTILINE) == [f"{i:03}" for i in range(120)]
    assert {path.read_text("utf-8") for path in tmp_path.iterdir()} == {new}


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_rule_is_explained(command, language):
    listed = command("explain", "--language", language)[1]
    for rule in rules().values():
        assert rule.title[language] in listed
        assert rule.why[language] in command("explain", rule.id, "--language", language)[1]


def test_a_misspelt_rule_gets_a_suggestion(command):
    status, _, errors = command("explain", "dead_clip")
    assert status == 2
    assert "try dead-clip" in errors


COMMANDS = [line for block in blocks("bash") for line in block.splitlines()]


@pytest.mark.parametrize("line", sorted({line for line in COMMANDS if " compare " in line}))
def test_the_comparison_of_the_guide_runs(command, line):
    pythons = {"OLD_PYTHON": oracles.launcher("1.7.2"), "NEW_PYTHON": oracles.launcher("3.3.1")}
    if not all(python.exists() for python in pythons.values()):
        pytest.skip("Paddle 1.7.2 and 3.3.1 are not both installed")
    for folder in ("old", "src"):
        Path(folder).mkdir()
        shutil.copyfile(SCRIPT.with_name("st_feeder_test_clone.py"), f"{folder}/train.py")
    command("fix", "src", "--write")
    status, said, _ = command(*(pythons.get(word, word) for word in shlex.split(line)[1:]))
    assert (status, "The runs agree" in said, "never bit" in said) == (0, True, False)
    assert Path("compare.png").exists() == ("--plot" in line)


@pytest.mark.parametrize(
    "line", [line for line in COMMANDS if not re.search(r" compare |\|", line)]
)
def test_the_commands_of_the_guide_run(command, line):
    Path("src").mkdir()
    shutil.copyfile(SCRIPT, "src/train.py")
    program, *arguments = shlex.split(line)
    status, said, errors = command(*arguments)
    is_pending = "fix" in arguments and not {"--write", "--output"} & set(arguments)
    assert (program, status, errors) == ("paddle-migrate", int(is_pending), "")
    assert "set-gradient-clip" in said
    assert (Path("src/train.py").read_text() != SCRIPT.read_text()) == ("--write" in arguments)


@pytest.mark.parametrize("line", [line for line in COMMANDS if "|" in line])
@pytest.mark.parametrize("in_repository", [False, True])
def test_the_printed_diff_applies_as_the_guide_says(command, tmp_path, old, line, in_repository):
    cells = [{"cell_type": "code", "source": old.splitlines(True)}]
    saved = {
        "train.py": SCRIPT.read_bytes(),
        "with space.py": old.replace("\n", "\r\n").encode(),
        "cr.py": old.replace("\n", "\r").encode(),
        "训练 脚本.py": old.encode("gbk"),
        'a"b\\c\x1b\n\t\u202e.py': f"'\x1b'\n{old}".rstrip().encode("utf-8-sig"),
        "\udcff.py": old.encode(),
        "a book.ipynb": json.dumps({"cells": cells, "nbformat": 4}, indent=1).encode(),
    }
    places = ["src", "../src", "{}/src"] if "| git" in line else ["src"]

    def fresh(name):
        home = tmp_path / name
        for folder in ("src", "beside"):
            (home / folder).mkdir(parents=True)
        for file, data in saved.items():
            (home / "src" / file).write_bytes(data)
        if in_repository:
            subprocess.run(["git", "init", "-q"], cwd=home, check=True)
        return home

    def files_of(home):
        return {path.name: path.read_bytes() for path in (home / "src").iterdir()}

    assert command("fix", fresh("written") / "src", "--write")[0] == 0
    written = files_of(tmp_path / "written")
    assert all(written[name] != data for name, data in saved.items())
    for index, place in enumerate(places):
        home = fresh(str(index))
        words = re.sub(r"fix \S+", f"fix {place}".format(home), line)
        words = words.replace("paddle-migrate", f"{sys.executable} -m paddle_migrate", 1)
        start = home if place == "src" else home / "beside"
        done = subprocess.run(words, shell=True, cwd=start, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr
        assert files_of(home) == written


def test_the_hook_of_the_guide_runs(command, old, new):
    (hook,) = yaml.safe_load((GUIDE.parent / ".pre-commit-hooks.yaml").read_text())
    (use,) = yaml.safe_load(blocks("yaml")[0])["hooks"]
    Path("a.py").write_text(old, "utf-8")
    assert use["id"] == hook["id"]
    assert command(*hook["entry"].split()[1:], *use["args"], "a.py")[0] == 0
    assert Path("a.py").read_text("utf-8") == new


def test_the_guide_has_no_code_that_is_not_run():
    assert blocks("(?:python|text|console|sh|json)") == []
