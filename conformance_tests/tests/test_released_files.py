"""What users stored with the first release still opens, and their adapters still work."""

import json
import shutil
from pathlib import Path

import pytest

from paddle_conform.clauses import CLAUSES
from paddle_conform.cli import main
from paddle_conform.recording.files import Recording

RELEASED = Path(__file__).parent / "released"
EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "numpy_port.py"


@pytest.fixture(autouse=True)
def _beside_the_files(tmp_path, monkeypatch):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    shutil.copy(EXAMPLE, tmp_path)
    monkeypatch.chdir(tmp_path)


def test_every_released_case_keeps_its_id_and_its_request():
    today = {clause.case_id(case): case.digest for clause in CLAUSES for case in clause.cases}
    entries = Recording.read(Path("3.3.1-cpu.json")).entries
    assert {name: entry["request"] for name, entry in entries.items()}.items() <= today.items()


def test_a_released_recording_of_paddle_is_compared_whole(capsys):
    assert main(["diff", "3.3.1-cpu.json", "3.3.1"]) == 0
    assert capsys.readouterr().out.endswith("are left out\nNo case differs.\n")


def test_a_released_recording_of_an_adapter_still_passes_its_check(capsys):
    words = ["record", "--adapter", "numpy_port:Adapter", "--output", "numpy-port-cpu.json"]
    assert main([*words, "--check"]) == 0
    assert "newer than that recording" in capsys.readouterr().out
    recording = Path("numpy-port-cpu.json")
    recording.write_text(recording.read_text().replace("[[0.6], [0.8]]", "[[0.6], [0.9]]"))
    assert main([*words, "--check"]) == 1


def test_an_adapter_of_four_methods_is_asked_what_it_was_and_its_known_failures_hold(capsys):
    words = ["run", "--adapter", "four_methods:PyTorch", "--known-failures", "known_failures.txt"]
    assert main([*words, "--json", "new.json"]) == 0
    results = json.loads(Path("new.json").read_text())["results"]
    assert sum(result["status"] in ("conforms", "known failure") for result in results) == 86
    assert not capsys.readouterr().err


def test_a_report_keeps_every_key_and_value():
    case = "value.clamp/within@2.0"
    assert (
        main(["run", "--adapter", "numpy_port:Adapter", "--case", case, "--json", "new.json"]) == 0
    )
    old, new = (json.loads(Path(name).read_text()) for name in ("report.json", "new.json"))
    assert old.pop("results")[0].items() <= new.pop("results")[0].items()
    assert old == new
