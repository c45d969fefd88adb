import json
import re
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from paddle_conform import oracles
from paddle_conform.cli import main
from paddle_conform.recording.files import path_of
from paddle_conform.releases import span
from paddle_ref._clipping import formulas

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "numpy_port.py"
PORTS = """
import os, time
from numpy_port import Adapter

class AddsEpsilon(Adapter):
    def clip_by_global_norm(self, grads, need_clip, clip_norm):
        print("noise"), os.write(1, b'{"status": "values", "values": {}}\\n')
        factor = 0.5 if clip_norm < 1e-6 and clip_norm > 1e-9 else 1
        return super().clip_by_global_norm(grads, need_clip, clip_norm * factor)

class Unruly(Adapter):
    def clip_by_global_norm(self, grads, need_clip, clip_norm):
        {6: lambda: os._exit(9), 4.5: lambda: time.sleep(60)}.get(clip_norm, lambda: None)()
        return super().clip_by_global_norm(grads, need_clip, clip_norm)

class WrongSignature:
    def clip_by_norm(self, limit): ...

class Empty: ...

class Misspelt(Adapter):
    def clip_by_nrom(self, grads, need_clip, clip_norm): ...
    def syncBatchNorm(self): ...
    def clip_by_global_nrom(self, grads, need_clip, clip_norm): ...
    def to_numpy(self, x): ...
    def clip_by_value_slowly(self, x): ...

class Symmetric(Adapter):
    def clip_by_value(self, grads, need_clip, min, max):
        if min != -max:
            raise NotImplementedError
        return super().clip_by_value(grads, need_clip, min, max)

class SpreadsNan(Adapter):
    def clip_by_global_norm(self, grads, need_clip, clip_norm):
        if any((grad != grad).any() for grad in grads):
            return [grad * float("nan") for grad in grads]
        return super().clip_by_global_norm(grads, need_clip, clip_norm)
"""
FAILING = "norm.no-epsilon/global-small@2.0"


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    shutil.copy(EXAMPLE, tmp_path)
    (tmp_path / "ports.py").write_text(PORTS)
    monkeypatch.chdir(tmp_path)

    def run(line, status):
        found, printed = main(shlex.split(line)), capsys.readouterr()
        assert found == status, printed
        return printed.err if status == 2 else printed.out

    return run


def test_a_wrong_reference_exits_1_and_shows_the_case(cli, monkeypatch):
    monkeypatch.setattr(formulas, "clip_by_global_norm_", formulas.clip_by_norm_)
    printed = cli("run --clause global-norm", 1)
    assert "FAILED global-norm.joint-scale/two-tensors@2.0" in printed
    assert "paddle.nn.ClipGradByGlobalNorm(1) with grads=[[3], [4]]" in printed
    assert "expected: grads=[[0.6], [0.8]]" in printed
    assert "actual:   grads=[[1], [1]]" in printed
    assert "first:    grads[0][0] is 1.0, not 0.6" in printed
    assert "value.clamp" not in printed


def test_the_manuals_adapter_conforms(cli):
    assert "numpy-port: 4" in cli("run --adapter numpy_port:Adapter", 0).splitlines()[-1]


def test_the_table_says_how_many_cases_ran(cli):
    printed = cli("run --adapter ports:Symmetric --clause value.clamp --clause norm.per-tensor", 0)
    assert re.search(r"value.clamp +2 of 15 +ok\n", printed)
    assert re.search(r"norm.per-tensor +0 of 12 +no such API\n", printed)


def test_the_table_keeps_three_kinds_of_silence_apart(cli):
    printed = cli("run --clause global-norm.auto-skip --clause sync-batch-norm.one-process", 0)
    assert re.search(r"0 of 3 +not asked +up to 1.8: no such API \| 2.0 to 2.2: api", printed)
    assert "up to 1.8: no such API | from 2.0: not run\n" in printed


def test_a_misspelt_method_is_named_and_a_helper_is_not(cli, capsys):
    assert main(["run", "--adapter", "ports:Misspelt", "--clause", "value.clamp"]) == 0
    assert set(
        re.findall(r"'s (\w+) is never called; did you mean (\w+)", capsys.readouterr().err)
    ) == {
        ("clip_by_nrom", "clip_by_norm"),
        ("syncBatchNorm", "sync_batch_norm"),
        ("clip_by_global_nrom", "clip_by_global_norm"),
    }


def test_a_failure_says_which_releases_give_the_same_answer(cli):
    printed = cli("run --adapter ports:SpreadsNan --clause global-norm --json r.json", 1)
    assert f"same as:  Paddle {', '.join(span('from 3.0'))} and PyTorch\n" in printed
    results = json.loads(Path("r.json").read_text())["results"]
    assert [r["same_as"] for r in results if r["same_as"]] == [[*span("from 3.0"), "PyTorch"]]
    assert "same as:  no recorded release" in cli("run --adapter ports:AddsEpsilon", 1)


@pytest.mark.parametrize(
    ("adapter", "release", "status"),
    [
        ("ports:SpreadsNan", "3.0", 0),
        ("ports:SpreadsNan", "pytorch", 0),
        ("ports:SpreadsNan", "2.6.2", 1),
        ("ports:SpreadsNan", "1.7", 1),
        ("numpy_port:Adapter", "3.2.0", 1),
        ("numpy_port:Adapter", "1.7", 0),
    ],
)
def test_like_holds_an_adapter_to_one_release(cli, adapter, release, status):
    printed = cli(f"run --adapter {adapter} --like {release} --clause global-norm", status)
    assert (f"--like {release} --case global-norm.non-finite/nan@" in printed) == bool(status)


def test_fuzz_takes_adapters(cli):
    printed = cli("fuzz numpy_port:Adapter reference --cases 60", 0)
    assert re.search(r"[1-9]\d agree, 0 disagree unexplained, \d+ do not apply", printed)
    assert "NEW: trial" in cli("fuzz ports:AddsEpsilon numpy_port:Adapter --cases 200", 1)


def test_the_printed_command_runs_the_one_failure_again(cli):
    again = cli("run --adapter ports:AddsEpsilon", 1).split("again:    paddle-conform ")[1]
    assert again.splitlines()[0].endswith(FAILING)
    assert cli(again.splitlines()[0], 1).endswith("numpy-port: 1 failed\n")


def test_a_crash_and_a_hang_cost_one_case_each(cli):
    printed = cli("run --adapter ports:Unruly --clause global-norm.joint-scale --timeout 1", 1)
    assert "crashed: exit status 9" in printed
    assert "crashed: no answer in 1 s" in printed
    assert "2 conform, 8 not asked, 2 failed" in printed


def test_a_wrong_signature_is_not_taken_for_a_refusal(cli):
    printed = cli("run --adapter ports:WrongSignature --clause threshold.nonsense", 1)
    assert "clip_by_norm must take clip_norm, grads, need_clip" in printed
    assert "Traceback" not in printed


def test_reports(cli):
    cli("run --adapter ports:AddsEpsilon --json out/r.json --junit out/r.xml", 1)
    report = json.loads(Path("out/r.json").read_text(), parse_constant=pytest.fail)
    assert (report["format"], report["passed"], report["target"]["name"]) == (
        1,
        False,
        "numpy-port",
    )
    (failed,) = (result for result in report["results"] if result["status"] == "failed")
    assert failed["id"] == FAILING
    assert failed["expected"] == {"returns": {"values": {"grads": [[6e-9, 8e-9]]}}}
    (suite,) = ElementTree.parse("out/r.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == (str(len(report["results"])), "1")
    assert suite.find("testcase[failure]").get("classname") == "norm.no-epsilon"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_known_failures(cli, encoding):
    Path("known.txt").write_text(f"{FAILING}  # 已知\r\n\r\n", encoding)
    assert "1 known to fail" in cli("run --adapter ports:AddsEpsilon --known-failures known.txt", 0)


def test_a_known_failure_that_passes_is_reported_if_it_ran(cli):
    Path("known.txt").write_text("norm.no-epsilon\n")
    line = "run --adapter numpy_port:Adapter --known-failures known.txt"
    assert "NOW PASSING norm.no-epsilon" in cli(line, 1)
    assert "NOW PASSING" not in cli(f"{line} --clause value", 0)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run --python ./nowhere", "cannot start ./nowhere"),
        ("run --python ''", "--python is empty"),
        ("run --adapter ports", "module:object"),
        ("run --adapter nothing:Adapter", "No module named 'nothing'"),
        ("run --adapter ports:Missing", "no attribute 'Missing'"),
        ("run --adapter ports:Empty", "nothing was checked"),
        ("run --adapter ports:Unruly --device gpu", "a class with a device argument"),
        ("run --device abacus", "cannot use the device 'abacus'"),
        ("run --clause global-norm.joint-scales", "did you mean global-norm.joint-scale?"),
        ("run --known-failures ports.py", "ports.py:2: no clause or case"),
        ("run --known-failures nowhere.txt", "cannot read nowhere.txt"),
        ("run --clause value.clamp --json ports.py/report.json", "cannot write"),
        ("run --adapter ./ports.py:Empty", "module:object"),
        ("run --python 3.9.9", "3.9.9 is not a recorded release"),
        ("run --like 3.3", "--like is for an --adapter"),
        ("run --adapter numpy_port:Adapter --like 4.7", "no recording of '4.7'"),
        ("fuzz ports:Empty reference --cases 5", "nothing was compared"),
        ("record", "say what to record"),
        ("record --adapter numpy_port:Adapter --check", "cannot read the recording"),
        ("diff 1.7.2 9.9", "no recording of 9.9"),
        ("diff 1.7.2 ports.py", "ports.py is damaged"),
    ],
)
def test_what_cannot_be_done_exits_2_with_the_cause(cli, line, message):
    assert message in cli(line, 2)


def test_record_check_and_diff_of_ones_own_recording(cli):
    cli("record --adapter numpy_port:Adapter --output mine.json", 0)
    stored = Path("mine.json").read_bytes()
    assert cli("record --adapter numpy_port:Adapter --output mine.json --check", 0).startswith(
        "0 of"
    )
    assert FAILING in cli("record --adapter ports:AddsEpsilon --output mine.json --check", 1)
    assert Path("mine.json").read_bytes() == stored
    assert "global-norm.non-finite" in cli("diff mine.json 3.3.1", 0)


def test_pytorch_still_does_what_was_recorded(cli):
    cli("record --adapter paddle_conform.pytorch_adapter:PyTorch --check", 0)


@pytest.mark.skipif(not oracles.launcher("3.3.1").exists(), reason="Paddle 3.3.1 is not installed")
def test_real_paddle_behind_an_adapter_is_like_itself_and_no_earlier_release(cli):
    shutil.copy(Path(__file__).parent / "ports" / "paddle_port.py", ".")
    line = "run --python 3.3.1 --adapter paddle_port:Adapter"
    conform, differ = re.findall(r"(\d+) conform, (\d+) differ", cli(f"{line} --like 3.3", 0))[0]
    assert int(conform) + int(differ) > 130
    printed = cli(f"{line} --like 2.6 --clause global-norm.non-finite", 1)
    assert "it does not do what 2.6.2 does" in printed


@pytest.mark.skipif(not oracles.launcher("3.3.1").exists(), reason="Paddle 3.3.1 is not installed")
def test_a_real_release_by_its_command(cli):
    python = shlex.quote(f"env NOISE=1 {shlex.quote(str(oracles.launcher('3.3.1')))}")
    assert "3.3.1: " in cli(f"run --python {python} --clause sync-batch-norm", 0)
    changed = path_of("3.3.1").read_text().replace("[[0.6], [0.8]]", "[[0.6], [0.8001]]", 1)
    Path("changed.json").write_text(changed)
    assert "\n1 of " in cli(f"record --python {python} --check --output changed.json", 1)
    assert "0 disagree unexplained" in cli(f"fuzz {python} reference --cases 200", 0)
