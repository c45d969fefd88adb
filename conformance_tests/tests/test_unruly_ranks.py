"""A rank that hangs, dies or raises costs one case, and leaves no process behind."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from paddle_conform.cli import main

# Only evaluation is asked, which needs no communication. Waiting for a peer is a long sleep.
PORT = """
import os, subprocess, sys, time
from pathlib import Path

class Unruly:
    def join_ranks(self, rank, size, address):
        self.rank, self.size = rank, size
        child = subprocess.Popen(["sleep", "600"])
        for pid in (os.getpid(), child.pid):
            Path(f"{pid}.pid").touch()
        exec(os.environ.get("AT_JOIN", ""))

    def sync_batch_norm(self, x, mean, variance, epsilon, **others):
        if not Path("done").exists():
            if self.rank == 1:
                time.sleep(0.3)
                Path("done").touch()
                exec(os.environ["TROUBLE"])
            time.sleep(600)
        y = (x[0] - mean) / (variance + epsilon) ** 0.5
        return [{"y": y, "mean": mean, "variance": variance}]
"""
RUN = ["run", "--adapter", "port:Unruly", "--clause", "sync-batch-norm.evaluation"]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    (tmp_path / "port.py").write_text(PORT)
    monkeypatch.chdir(tmp_path)


def soon(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def all_are_gone():
    pids = ",".join(path.stem for path in Path().glob("*.pid"))
    assert pids
    states = subprocess.run(["ps", "-o", "stat=", "-p", pids], capture_output=True, text=True)
    return all(state.startswith("Z") for state in states.stdout.split())


@pytest.mark.parametrize(
    ("trouble", "timeout", "said"),
    [
        ("pass", 2, "no answer in 2 s"),
        ("os._exit(7)", 300, "crashed: rank 1: exit status 7"),
        ("raise KeyError('lost')", 300, "raised KeyError: rank 1: 'lost'"),
    ],
)
def test_trouble_costs_one_case(trouble, timeout, said, monkeypatch, capsys):
    monkeypatch.setenv("TROUBLE", trouble)
    assert main([*RUN, "--timeout", str(timeout)]) == 1
    printed = capsys.readouterr().out
    assert said in printed
    assert printed.endswith("2 conform, 1 failed\n")
    assert soon(all_are_gone)


def test_a_group_that_cannot_form_fails_its_cases(monkeypatch, capsys):
    Path("done").touch()
    monkeypatch.setenv("AT_JOIN", "assert size == 2, 'two at most'")
    assert main(RUN) == 1
    printed = capsys.readouterr().out
    assert "two at most" in printed
    assert printed.endswith("2 conform, 1 failed\n")
    assert soon(all_are_gone)


@pytest.mark.parametrize("end", [signal.SIGINT, signal.SIGKILL])
def test_no_rank_outlives_the_command(end):
    # A test runner in the background may pass on a SIGINT that is ignored.
    code = (
        "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "from paddle_conform.cli import main; sys.exit(main())"
    )
    environment = os.environ | {
        "TROUBLE": "import ctypes; ctypes.PyDLL(None).sleep(600)  # Holds the GIL."
    }
    with subprocess.Popen([sys.executable, "-c", code, *RUN], env=environment) as command:
        assert soon(Path("done").exists)
        command.send_signal(end)
        assert command.wait(30) == (2 if end == signal.SIGINT else -end)
    assert soon(all_are_gone)
