import math
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from paddle_conform.errors import CannotRun
from paddle_conform.recording.files import Recording, path_of
from paddle_conform.targets.recorded import RecordedTarget

OUTCOME = {"status": "values", "values": {"grads": [math.inf, -math.inf, 0.5]}}
SAMPLE = Recording(
    "2.0.0", "cpu", {"paddle": "2.0.0"}, {"a/b": {"request": "0", "outcome": OUTCOME}}
)


@pytest.fixture
def path(tmp_path):
    SAMPLE.write(tmp_path / "2.0.0-cpu.json")
    return tmp_path / "2.0.0-cpu.json"


def test_non_finite_values_are_spelt_out_and_read_back(path):
    assert '["Infinity", "-Infinity", 0.5]' in path.read_text()
    assert Recording.read(path) == SAMPLE


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-20], "damaged"),
        (lambda data: b"", "damaged"),
        (lambda data: b"[]", "damaged"),
        (lambda data: b"\xff\xfe" + data, "damaged"),
        (lambda data: data.replace(b'"entries"', b'"other"'), "lacks 'entries'"),
        (lambda data: data.replace(b'"status": "values"', b'"status": "raised"'), "a/b"),
        (lambda data: data.replace(b'"format": 1', b'"format": 2'), "upgrade fluidbridge"),
    ],
)
def test_a_damaged_file_is_named(path, damage, message):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(CannotRun, match=message) as error:
        Recording.read(path)
    assert path.name in str(error.value)


def test_a_fault_of_the_harness_is_never_recorded(path):
    fault = {"a/b": {"request": "0", "outcome": {"status": "fault", "reason": "KeyError"}}}
    with pytest.raises(CannotRun, match="harness failed on a/b"):
        replace(SAMPLE, entries=fault).write(path)
    assert Recording.read(path) == SAMPLE


def test_an_interrupted_write_leaves_the_old_file(path, monkeypatch):
    def interrupted(self, text, **options):
        self.write_bytes(text.encode()[:10])
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_text", interrupted)
    with pytest.raises(KeyboardInterrupt):
        replace(SAMPLE, entries={}).write(path)
    assert list(path.parent.iterdir()) == [path]
    assert Recording.read(path) == SAMPLE


def test_a_gpu_recording_fills_in_what_the_cpu_did_not_run(tmp_path):
    def write(device, *outcomes):
        entries = {str(n): {"request": str(n), "outcome": o} for n, o in enumerate(outcomes)}
        replace(SAMPLE, entries=entries).write(path_of("2.0.0", device, tmp_path))

    write("gpu", OUTCOME, {"status": "crashed", "reason": "signal 6"})
    write("cpu", {"status": "not run", "reason": "no GPU"}, OUTCOME)
    target = RecordedTarget.of("2.0.0", tmp_path)
    assert [target.outcome(SimpleNamespace(name="", digest=digest)) for digest in "01"] == [
        OUTCOME
    ] * 2
