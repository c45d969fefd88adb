"""The live target, against a stand-in worker that misbehaves on request."""

import sys
from types import SimpleNamespace

import pytest

from paddle_conform.errors import CannotRun
from paddle_conform.targets.live import PaddleTarget

WORKER = """
import json, os, sys, time
print("a banner")
print(json.dumps({"hello": {"paddle": "0.0"}}), flush=True)
for line in sys.stdin:
    exec(json.loads(line)["do"])
    print(json.dumps({"status": "values", "values": {}}), flush=True)
"""
FINE = {"status": "values", "values": {}}


@pytest.mark.parametrize(
    ("do", "outcome"),
    [
        ("os._exit(3)", {"status": "crashed", "reason": "exit status 3"}),
        ("os.kill(os.getpid(), 9)", {"status": "crashed", "reason": "killed by signal 9"}),
        (
            "os.fork() and os._exit(4); time.sleep(60)",
            {"status": "crashed", "reason": "exit status 4"},
        ),
        ("time.sleep(60)", {"status": "crashed", "reason": "no answer in 2 s"}),
        (
            "while True: print('.'); time.sleep(0.001)",
            {"status": "crashed", "reason": "no answer in 2 s"},
        ),
        ("print('[1]'); os.write(1, b'\\xff\\n'); os.write(2, b'x' * 10**6)", FINE),
    ],
)
def test_trouble_costs_one_case_at_most(do, outcome):
    with PaddleTarget([sys.executable, "-c", WORKER], timeout=2) as target:
        assert target.outcome(SimpleNamespace(request={"kind": "", "do": do})) == outcome
        assert target.outcome(SimpleNamespace(request={"kind": "", "do": "pass"})) == FINE


def test_a_missing_interpreter_is_named(tmp_path):
    with pytest.raises(CannotRun, match=r"cannot start .*nowhere"):
        PaddleTarget([str(tmp_path / "nowhere")])


def test_a_python_without_paddle_says_what_it_lacks():
    with pytest.raises(CannotRun, match="No module named"):
        PaddleTarget([sys.executable, "-S"])
