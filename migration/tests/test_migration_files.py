"""Files as people have them."""

import codecs
import json
import os
import subprocess
from pathlib import Path

import pytest

from paddle_migrate.text import files


@pytest.mark.parametrize(
    "save",
    [
        pytest.param(lambda text: text.replace("\n", "\r\n").encode(), id="crlf"),
        pytest.param(lambda text: text.replace("\n", "\r").encode(), id="cr"),
        pytest.param(lambda text: codecs.BOM_UTF8 + text.encode(), id="bom"),
        pytest.param(lambda text: f"# coding: gbk\n{text}".encode("gbk"), id="gbk"),
        pytest.param(lambda text: text.encode("gbk"), id="undeclared-gbk"),
        pytest.param(lambda text: text.rstrip().encode(), id="no-final-newline"),
        pytest.param(lambda text: f"\f\n'\u2028'\n{text}".encode(), id="odd-line-breaks"),
    ],
)
def test_the_bytes_around_an_edit_survive(command, old, new, save):
    path = Path("训练 脚本.py")
    path.write_bytes(save(old))
    path.chmod(0o751)
    assert command("fix", path, "--write")[0] == 0
    assert path.read_bytes() == save(new)
    assert path.stat().st_mode & 0o777 == 0o751
    assert os.listdir() == [path.name]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"import paddle.fluid\nprint 'loss'\n", "line 2 looks like Python 2"),
        (b"def f(:\n", "syntax error on line 1"),
        (b"x = " + b"1 + " * 600 + b"1", "nested more than 200"),
        (b"x = " + b"(" * 300 + b")" * 300, "nested more than 200"),
        (b"#" * (2 * 2**20 + 1), "limit of 2 MiB"),
        ("x = 1".encode("utf-16"), "UTF-16"),
        (b"x = '\xff\xff'", "neither utf-8 nor GBK"),
        (b"# coding: nonsense\n", "unknown encoding"),
        (b"x\0", "NUL"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_does_not_stop_the_rest(command, old, new, data, cause):
    Path("a.py").write_bytes(data)
    Path("b.py").write_text(old, "utf-8")
    status, _, errors = command("fix", ".", "--write")
    assert status == 2
    assert errors.startswith("a.py: left untouched: ")
    assert cause in errors
    assert Path("a.py").read_bytes() == data
    assert Path("b.py").read_text("utf-8") == new


def test_missing_and_read_only_files_are_reported(command, old):
    Path("a.py").write_text(old, "utf-8")
    Path("a.py").chmod(0o444)
    status, _, errors = command("fix", "a.py", "absent.py", "--write")
    assert status == 2
    assert "a.py: left untouched: it is read-only" in errors
    assert "absent.py: left untouched: cannot read it" in errors
    assert Path("a.py").read_text("utf-8") == old


def test_a_failed_write_leaves_the_file_whole(command, old, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    Path("a.py").write_text(old, "utf-8")
    monkeypatch.setattr(os, "fsync", full)
    status, _, errors = command("fix", "a.py", "--write")
    assert (status, os.listdir()) == (2, ["a.py"])
    assert "No space left" in errors
    assert Path("a.py").read_text("utf-8") == old


def test_a_link_stays_a_link(command, old, new):
    Path("real.py").write_text(old, "utf-8")
    Path("link.py").symlink_to("real.py")
    command("fix", "link.py", "--write")
    assert Path("link.py").is_symlink()
    assert Path("real.py").read_text("utf-8") == new


def test_folders_honour_gitignore(tmp_path):
    for name, text in {
        ".git/HEAD": "",
        ".gitignore": "gen_*.py\n/src/build/\n",
        "src/.gitignore": "!gen_kept.py\n",
        "src/env/pyvenv.cfg": "",
        **dict.fromkeys(["src/a.py", "src/gen_a.py", "src/gen_kept.py", "src/build/b.py"], ""),
        **dict.fromkeys(["src/env/c.py", "src/sub/n.ipynb", "src/notes.txt"], ""),
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    found, skipped = files.discover([tmp_path / "src"])
    assert [path.name for path in found] == ["a.py", "gen_kept.py", "n.ipynb"]
    assert [each.path.name for each in skipped] == ["build", "env", "gen_a.py"]
    found, skipped = files.discover(tmp_path / n for n in ("src", "src/gen_a.py", "src/build"))
    assert [path.name for path in found[3:]] == ["gen_a.py", "b.py"]
    assert [each.path.name for each in skipped] == ["env"]


def test_what_git_tracks_is_read_and_the_rest_is_named(command, monkeypatch):
    tracked = ["lib/site-packages/p/a.py", "node_modules/b.py", "out/kept.py", "venv/c.py"]
    others = ["out/new.py", "out/log.txt", "logs/d.py", "venv/pyvenv.cfg", "__pycache__/e.py"]
    for name in tracked + others:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    Path(".gitignore").write_text("out/\nlogs/\n")
    Path("data").symlink_to("logs")
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "add", "-f", *tracked], check=True)
    report = json.loads(command("fix", ".", "--format", "json")[1])
    assert [file["path"] for file in report["files"]] == tracked
    assert command("fix", ".")[1].splitlines()[:5] == [
        "== Skipped ==",
        "data/: a symbolic link",
        "logs/: ignored by .gitignore",
        "out/new.py: ignored by .gitignore",
        "",
    ]
    assert files.discover([Path("lib")]) == ([Path(tracked[0])], [])
    monkeypatch.setenv("PATH", "")
    report = json.loads(command("fix", ".", "--format", "json")[1])
    assert report["files"] == []
    assert {"path": "venv", "reason": "environment"} in report["skipped"]
    assert {"path": "node_modules", "reason": "packages"} in report["skipped"]


def notebook(*sources, **layout):
    cells = [{"cell_type": "markdown", "source": ["fluid 教程"]}]
    cells += [
        {"cell_type": "code", "outputs": [{"text": '"source": []'}], "source": s.splitlines(True)}
        for s in sources
    ]
    return json.dumps({"cells": cells, "nbformat": 4}, **layout)


@pytest.mark.parametrize("layout", [{}, {"indent": 1, "ensure_ascii": False}, {"indent": "\t"}])
def test_a_notebook_changes_only_in_its_code(command, layout):
    magics = "!pip install it's \\\n  more\nfiles = !ls\nif x:\n    %cd 目录\ny = (1\n% 2)\nlen?"
    shell = "%%bash\necho ("
    cells = (magics + "\n{}", shell, "%%time\nclip = {}", "")
    old = ("from paddle import fluid", "", "fluid.clip.GradientClipByNorm(1)", "")
    new = ("import paddle", "", "paddle.nn.ClipGradByNorm(clip_norm=1)", "")
    Path("n.ipynb").write_text(notebook(*map(str.format, cells, old), **layout), "utf-8")
    status, said, _ = command("fix", "n.ipynb", "--write")
    assert status == 0
    assert said.startswith("n.ipynb:cell 4:2:8: clip-class")
    assert Path("n.ipynb").read_text("utf-8") == notebook(*map(str.format, cells, new), **layout)


def test_a_clip_inside_a_magic_is_reported(command):
    Path("n.ipynb").write_text(notebook("import paddle.fluid", "%time o.minimize(l, grad_clip=c)"))
    assert "`grad_clip` is in a notebook magic" in command("fix", "n.ipynb")[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not a notebook"),
        ("[]", "not a notebook"),
        (notebook("import paddle", "f("), "cell 3"),
    ],
)
def test_a_broken_notebook_is_reported(command, text, cause):
    Path("n.ipynb").write_text(text)
    status, _, errors = command("fix", "n.ipynb", "--write")
    assert (status, Path("n.ipynb").read_text()) == (2, text)
    assert cause in errors
