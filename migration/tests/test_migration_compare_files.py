"""Whatever a script does to files under compare is undone. No Paddle is needed."""

import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from paddle_conform.oracles import launcher
from paddle_migrate.compare import undo
from paddle_migrate.compare.messages import CannotCompare

CHANGES = """\
import gzip, os, pathlib, pickle, shutil, subprocess, sys
import numpy as np

open("work/overwritten", "w").write("new")
open("work/appended", "a").write("more")
pathlib.Path("work/by_pathlib").write_text("new")
pathlib.Path("work/unlinked").unlink()
open("work/link", "w").write("through a link")
np.save("work/fresh.npy", np.ones(3))
gzip.open("work/fresh.gz", "wb").close()
open("work/draft", "w").write("new")
os.replace("work/draft", "work/replaced")
os.remove("work/rotated/1")
os.rename("work/rotated", "work/rotated.old")
os.makedirs("work/rotated/deep/deeper")
shutil.rmtree("work/tree")
shutil.copytree("work/rotated.old", "work/tree")
os.system("rm -rf work/by_shell* && mkdir -p work/made/inner work/kept; echo x > work/echoed")
subprocess.run(["mv", "moved", "gone"], cwd="work")
os.remove("work/second_link")
os.symlink("overwritten", "work/second_link")
if not os.fork():
    open("work/by_a_worker", "w").write("new")
    os._exit(0)
os.wait()
print(open("work/overwritten").read(), os.path.exists("work/by_shell"))
"""
NAMES = (
    *("overwritten", "appended", "by_pathlib", "unlinked", "target", "replaced", "moved"),
    *("rotated/1", "rotated/2", "tree/a/b", "by_shell/a", "by_a_worker", "kept/a", "检查点"),
)


def state():
    def of(path):
        if path.is_symlink():
            return os.readlink(path)
        return path.is_file() and (path.read_text("utf-8"), path.stat().st_mtime_ns)

    return {str(path): of(path) for path in Path("work").rglob("*")}


@pytest.mark.parametrize("ending", ["", "os.kill(os.getpid(), 9)"])
@pytest.mark.parametrize("python", [shlex.quote(sys.executable), "1.8.5"])
def test_every_file_is_put_back(command, python, ending):
    if python == "1.8.5" and not launcher(python).exists():
        pytest.skip("this is for its Python 3.7: make oracles")
    for name in NAMES:
        Path("work", name).parent.mkdir(parents=True, exist_ok=True)
        Path("work", name).write_text(name, "utf-8")
    for name in ("link", "second_link"):
        Path("work", name).symlink_to("target")
    before = state()
    Path("a.py").write_text(CHANGES + ending)
    pythons = "--old-python", python, "--new-python", python
    error = json.loads(command("compare", "a.py", "a.py", *pythons, "--format", "json")[1])["error"]
    assert (error["output"], error["traceback"]) == ("new False", "")
    assert state() == before


def test_copies_stay_if_a_file_cannot_be_put_back(tmp_path):
    (tmp_path / "file").write_text("in the way of a folder")

    def run():
        with undo.undoing() as kept:
            (kept / "0").write_text("precious")
            (kept / "log.jsonl").write_text(json.dumps([str(tmp_path / "file/a"), "0"]) + "\n")

    with pytest.raises(CannotCompare, match="cannot put back") as failure:
        run()
    folder = failure.value.message.fields["folder"]
    assert (folder / "0").read_text() == "precious"
    folder.rename(tmp_path / "kept")
