"""``parametrize_with_cases``, in somebody else's pytest run."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from paddle_conform import parametrize_with_cases
from paddle_conform.errors import CannotRun

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "numpy_port.py"
TESTS = """
from pathlib import Path
from numpy_port import Adapter
from paddle_conform import parametrize_with_cases

class Halves(Adapter):
    def clip_by_global_norm(self, grads, need_clip, clip_norm):
        return super().clip_by_global_norm(grads, need_clip, clip_norm / 2)
    def clip_by_nrom(self): ...

class Broken:
    def clip_by_global_norm(self, limit): ...

JOINT = "global-norm.joint-scale"
CASE = JOINT + "/two-tensors@2.0"

def case(name, adapter, **options):
    @parametrize_with_cases(adapter, **options)
    def test(check):
        check()
    globals()["test_" + name] = test

case("object", Adapter(), clauses=[CASE, "norm.per-tensor/one-tensor@2.0"])
case("string", "numpy_port:Adapter", clauses=CASE)
case("wrong", Halves, clauses=CASE)
case("known", Halves, clauses=CASE, known_failures=Path("known.txt"))
case("mended", Adapter, clauses=CASE, known_failures=[CASE])
case("fault", Broken, clauses=CASE, known_failures=JOINT)
case("like", Adapter, clauses="global-norm.non-finite/nan@2.0", like="3.0")
case("empty", object(), clauses=CASE)
case("unselected", Adapter, clauses="value.clamp")
"""


def test_each_case_is_a_test(tmp_path):
    shutil.copy(EXAMPLE, tmp_path)
    (tmp_path / "test_mine.py").write_text(TESTS)
    (tmp_path / "known.txt").write_text("global-norm  # halved\n")
    selection = "joint-scale/two-tensors-2.0 or norm.per-tensor or non-finite"
    command = [sys.executable, "-m", "pytest", "-v", "-k", selection]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert re.findall(r"^test_mine.py::test_(\w+)\[\S+ ([A-Z]+)", printed, re.M) == [
        ("object", "SKIPPED"),
        ("object", "PASSED"),
        ("string", "PASSED"),
        ("wrong", "FAILED"),
        ("known", "XFAIL"),
        ("mended", "FAILED"),
        ("fault", "FAILED"),
        ("like", "FAILED"),
        ("empty", "FAILED"),
    ], printed
    assert "expected: grads=[[0.6], [0.8]]" in printed
    assert "did you mean clip_by_norm?" in printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"clauses": "global-nrom.joint-scale"}, "did you mean global-norm.joint-scale"),
        ({"clauses": "signature.clips"}, "none of the selected cases"),
        ({"known_failures": ["nothing"]}, "no clause or case matches"),
        ({"like": "4.7"}, "no recording"),
    ],
)
def test_a_slip_is_named_when_the_tests_are_collected(options, message):
    with pytest.raises(CannotRun, match=message):
        parametrize_with_cases(object(), **options)
