"""Writing in place and as a copy, when things go well and when they do not."""

import base64
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from paddle_migrate.cli import fix, workers
from paddle_migrate.errors import CannotHandle
from paddle_migrate.project import journal, write
from paddle_migrate.results import Result
from paddle_migrate.text import diffs

NAMES = ["src/a.py", "src/b.py", "src/sub/c.py"]
STOPPED = """
import os, sys
from paddle_migrate.cli import main, report

owner, name, calls, number = eval(sys.argv[1])
real = getattr(owner, name)

def stop(*arguments):
    global calls
    calls -= 1
    if calls == 0:
        os.kill(os.getpid(), number)
    return real(*arguments)

setattr(owner, name, stop)
sys.exit(main(sys.argv[2:]))
"""


def tree(folder="src"):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


def stopped(where, *arguments, number=signal.SIGKILL):
    words = [sys.executable, "-c", STOPPED, f"{where}, {number:d}", "fix", *arguments]
    return subprocess.run(words, capture_output=True, check=False)


@pytest.fixture
def before(command, old):
    Path("src/sub").mkdir(parents=True)
    for name in NAMES:
        Path(name).write_text(old, "utf-8")
    return tree()


@pytest.fixture
def helpers(monkeypatch):
    """The result for a module of helpers, which every run then has."""
    result = Result("src/fluid_compat.py", path=Path("src/fluid_compat.py"), new=b"x = 1\n")
    result.diff = diffs.unified(result.name, None, "x = 1\n")
    real = fix.migrate_files
    monkeypatch.setattr(fix, "migrate_files", lambda *given: [*real(*given), result])
    return result


@pytest.mark.parametrize("closed", ["src/sub/c.py", "src/sub"])
def test_one_read_only_file_holds_back_all(command, before, closed):
    Path("src/a.py").write_bytes(before["a.py"].replace(b"\n\n", b"\nimport paddle.fluid\n\n"))
    before = tree()
    Path(closed).chmod(0o555)
    status, said, errors = command("fix", "src", "--write")
    assert (status, tree()) == (2, before)
    assert errors.startswith("src/sub/c.py: left untouched: ")
    assert "read-only" in errors
    assert "src/a.py:4:8: clip-class" in said
    assert "Nothing was written" in said


def test_a_file_that_changes_meanwhile_holds_back_all(before):
    changes = [write.Change(Path(name), before["a.py"], b"new") for name in NAMES]
    Path("src/b.py").write_bytes(b"mine")
    with pytest.raises(write.NotWritten, match="changed while"):
        write.apply(changes)
    assert tree() == before | {"b.py": b"mine"}


def test_helpers_that_cannot_be_written_hold_back_all(command, before, helpers):
    helpers.error = CannotHandle("it is yours", "")
    assert (command("fix", "src", "--write")[0], tree()) == (2, before)
    assert (command("fix", "src", "--output", "out")[0], os.listdir()) == (2, ["src"])


def test_helpers_go_first_and_a_failure_rolls_back(command, before, helpers, monkeypatch):
    replace, order = os.replace, []

    def failing(draft, path):
        order.append(path.name)
        if path.name == "c.py":
            raise OSError(5, "Input/output error")
        replace(draft, path)

    monkeypatch.setattr(os, "replace", failing)
    status, _, errors = command("fix", "src", "--write")
    assert order[:4] == ["fluid_compat.py", "a.py", "b.py", "c.py"]
    assert (status, tree(), "Input/output error" in errors) == (2, before, True)


@pytest.mark.parametrize("apply", [["patch", "-p0"], ["git", "apply", "-p0"]])
def test_the_diff_creates_a_new_file(command, before, helpers, apply):
    subprocess.run(apply, input=command("fix", "src")[1].encode(), check=True)
    assert Path("src/fluid_compat.py").read_bytes() == helpers.new


@pytest.mark.parametrize(
    ("where", "number", "status"),
    [
        ("os, 'fsync', 4", signal.SIGKILL, -9),
        ("os, 'replace', 3", signal.SIGKILL, -9),
        ("report, 'summary', 1", signal.SIGKILL, -9),
        ("os, 'replace', 3", signal.SIGTERM, 143),
        ("report, 'summary', 1", signal.SIGINT, 130),
    ],
)
def test_a_second_run_finishes_and_loses_no_finding(command, before, where, number, status):
    expected = command("fix", "src", "--write")[:2], tree()
    for name, data in before.items():
        Path("src", name).write_bytes(data)
    done = stopped(where, "src", "--write", number=number)
    assert (done.returncode, b"Traceback" in done.stderr) == (status, False)
    if number == signal.SIGTERM:
        assert tree() == before
    else:
        status, _, errors = command("fix", "src")
        assert (status, "did not finish" in errors) == (1, True)
    assert (command("fix", "src", "--write")[:2], tree()) == expected


def test_findings_that_were_not_printed_come_with_the_next_run(command, before):
    with open("/dev/full", "wb") as full:
        words = [sys.executable, "-m", "paddle_migrate", "fix", "src", "--write"]
        done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, b"run the same command again" in done.stderr) == (2, True)
    assert command("fix", "src", "--write")[1].count("clip-class") == 3
    assert tree().keys() == before.keys()


@pytest.mark.parametrize("compat", ["fluid_compat.py", "fluid_compat_2.py"])
def test_an_edit_after_the_interruption_is_kept(before, compat):
    changes = [write.Change(Path(name), before["a.py"], b"new") for name in NAMES]
    (left,) = write.apply([*changes, write.Change(Path("src", compat), None, b"helpers")])
    paths = list(map(Path, NAMES))
    with pytest.raises(CannotHandle, match="another run is writing"):
        write.recover(paths)
    left.file.close()
    with pytest.raises(CannotHandle, match="with the same paths"):
        write.recover(paths[2:])
    assert write.recover([Path("src/other.py")]) is None
    Path("src/b.py").write_bytes(b"mine")
    assert write.recover(paths).edited == [Path("src/b.py").resolve()]
    assert tree() == before | {"b.py": b"mine", compat: b"helpers"}


def test_a_closed_common_folder_needs_no_journal(command, before, new):
    Path("src/other").mkdir()
    Path("src/a.py").rename("src/other/a.py")
    Path("src/b.py").unlink()
    Path("src").chmod(0o555)
    assert stopped("os, 'replace', 2", "src", "--write").returncode == -9
    assert sorted(os.listdir("src")) == ["other", "sub"]
    assert command("fix", "src", "--write")[1].count("clip-class") == 2
    assert tree() == dict.fromkeys(["other/a.py", "sub/c.py"], new.encode())


@pytest.mark.parametrize("path", ["../kept.py", "{}/kept.py", "up/kept.py", "link.py", "run.sh"])
def test_a_journal_reaches_only_the_scripts_below_it(command, before, path):
    for name in ("kept.py", "src/run.sh"):
        Path(name).write_bytes(b"")
    Path("src/up").symlink_to("..")
    Path("src/link.py").symlink_to("../kept.py")
    row = {"old": base64.b64encode(b"planted").decode(), "new": journal.digest(b"")}
    rows = [row | {"path": name} for name in ("a.py", path.format(Path.cwd()))]
    Path("src", f"{journal.PREFIX}x").write_text(json.dumps({"files": rows}) + "\n")
    errors = command("fix", "src", "kept.py", "--write")[2]
    assert Path("kept.py").read_bytes() == Path("src/run.sh").read_bytes() == b""
    assert errors.startswith("paddle-migrate: ")


def test_a_journal_that_was_cut_short_is_removed(command, before):
    Path("src", f"{journal.PREFIX}x").write_text('{"format": 1, "fi')
    assert command("fix", "src", "--write")[::2] == (0, "")
    assert tree().keys() == before.keys()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_the_command(number):
    code = """
import os, sys, time
from paddle_migrate.cli import fix, main, workers
def slow(_):
    os.write(1, b"+")
    time.sleep(120)
workers._cores, workers._FILES_PER_PROCESS = lambda: 3, 1
fix.migrate_files = lambda paths, options, mapper: mapper(slow, range(99))
sys.exit(main(["fix", "a.py", "b.py", "c.py"]))
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as process:
        assert process.stdout.read(3) == b"+++"
        process.send_signal(number)
        process.communicate(timeout=30)  # The pipe ends only when every worker has.
    assert process.returncode == (-9 if number == signal.SIGKILL else 128 + number)


def test_workers_serve_several_passes_and_a_death_is_an_error(monkeypatch):
    monkeypatch.setattr(workers, "_cores", lambda: 2)
    with workers.mapper(100) as mapper:
        assert mapper(abs, range(-30, 0)) == list(range(30, 0, -1))
        assert mapper(str, range(9)) == list("012345678")
        with pytest.raises(CannotHandle, match="worker process died"):
            mapper(os._exit, [1])


def test_a_copy_has_all_that_the_project_needs(command, before, new, helpers):
    for name in ("src/.git/HEAD", "src/conf/a.yaml", "data/x.npy"):
        Path(name).parent.mkdir()
        Path(name).write_text(name)
    Path("src/broken.py").write_text("f(")
    Path("src/a.py").chmod(0o555)
    Path("src/conf").chmod(0o750)
    links = {"near": "sub/c.py", "absolute": Path("src/b.py").resolve(), "data": "../data"}
    for name, goal in links.items():
        Path("src", name).symlink_to(goal)
    os.mkfifo("src/pipe")
    source = tree()
    status, said, _ = command("fix", "src", "--output", "to/out", "--report", "r.txt")
    assert (status, tree()) == (2, source)
    assert tree("to/out") == dict.fromkeys([*before, "near", "absolute"], new.encode()) | {
        "broken.py": b"f(",
        "conf/a.yaml": b"src/conf/a.yaml",
        "fluid_compat.py": helpers.new,
    }
    assert all(Path("to/out", name).is_symlink() for name in links)
    assert Path("to/out/data/x.npy").read_text() == "data/x.npy"
    assert [Path("to/out", n).stat().st_mode & 0o777 for n in ("a.py", "conf")] == [0o555, 0o750]
    assert "\nto/out/a.py:3:8: clip-class" in said
    assert "pipe: not copied" in said


def test_a_copy_without_its_helpers_is_refused(command, before, helpers):
    status, _, errors = command("fix", "src/sub", "--output", "out")
    assert (status, "outside the copy" in errors, os.listdir()) == (2, True, ["src"])


def test_several_paths_keep_their_places(command, before):
    assert command("fix", "src/sub", "src/a.py", "--output", "out", "--report", "out/r")[0] == 0
    assert tree("out").keys() == {"a.py", "sub/c.py", "r"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("src --output full", "not empty"),
        ("src --output full/file", "Not a directory"),
        ("src --output src/out", "overlaps"),
        ("src --output link/out", "overlaps"),
        ("src --output .", "overlaps"),
        ("src --output out --write", "cannot be used with --write"),
        ("- --output out", "standard input"),
    ],
)
def test_a_bad_place_for_the_copy_is_refused(command, before, arguments, cause):
    Path("full").mkdir()
    Path("full/file").touch()
    Path("link").symlink_to("src")
    everything = tree(".")
    status, said, errors = command("fix", *arguments.split())
    assert (status, said, cause in errors, tree(".")) == (2, "", True, everything)


def test_an_interrupted_copy_is_finished(command, before, new):
    assert stopped("__import__('shutil'), 'copymode', 2", "src", "--output", "out").returncode == -9
    assert "not empty" in command("fix", "src/sub", "--output", "out")[2]
    assert command("fix", "src", "--output", "out")[0] == 0
    assert tree("out") == dict.fromkeys(before, new.encode())
    assert "not empty" in command("fix", "src", "--output", "out")[2]
