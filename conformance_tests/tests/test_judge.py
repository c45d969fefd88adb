from dataclasses import replace

import pytest

from paddle_conform.clauses.building import NAN, each_generation
from paddle_conform.judge import Status, judge
from paddle_conform.model import Clause, Gist, Identity, Kind, Note, Raises, Returns, Text
from paddle_conform.reports.cells import cell
from paddle_conform.targets.recorded import RecordedTarget

WORDS = Text("words", "文字")
GIST = Gist(("a", "b", "c"), ("甲", "乙", "丙"))
CASE = each_generation("unit", "global", 1, [[3, 4]], Returns(grads=[[0.6, 0.8]]))[2]
NOTE = Note("2.0", Kind.BUG, {"unit@*": Returns(grads=[[NAN, NAN]])}, GIST, WORDS, WORDS)


def grads(*values):
    return {"status": "values", "values": {"grads": list(values)}}


def raised(stage):
    return {"status": "raised", "stage": stage, "type": "TypeError", "message": "no such keyword"}


def verdict(outcome, target="2.0.0", notes=(), case=CASE, device="cpu"):
    identity = Identity.from_provenance({"paddle": target}, device)
    return judge(Clause("test", WORDS, WORDS, [case], notes), case, identity, outcome)


def test_rounding_is_tolerated():
    assert verdict(grads([0.6000001, 0.8])).status is Status.CONFORMS


@pytest.mark.parametrize(
    "outcome",
    [
        grads([0.6001, 0.8]),
        grads([0.6, NAN]),
        grads([0.6]),
        grads([[0.6, 0.8]]),
        grads([0.6, 0.8], [1.0]),
        grads(None),
        {"status": "values", "values": {}},
        raised("apply"),
        {"status": "crashed", "reason": "signal 6"},
        {"status": "absent", "reason": "there is no paddle.nn"},
    ],
)
def test_anything_else_fails(outcome):
    assert verdict(outcome).status is Status.FAILED


def test_a_note_explains_only_what_it_says_and_only_for_its_releases():
    assert verdict(grads([NAN, NAN]), notes=[NOTE]).status is Status.DIFFERS
    assert verdict(grads([0.0, 0.0]), notes=[NOTE]).status is Status.FAILED
    assert verdict(grads([NAN, NAN]), "2.6.2", [NOTE]).status is Status.FAILED


def test_an_obsolete_note_fails():
    assert "obsolete" in verdict(grads([0.6, 0.8]), notes=[NOTE]).problem


def test_an_api_that_should_be_absent_must_be():
    assert verdict({"status": "absent", "reason": ""}, "1.7.2").status is Status.ABSENT
    assert verdict(grads([0.6, 0.8]), "1.7.2").status is Status.FAILED


@pytest.mark.parametrize(
    ("expect", "outcome", "status"),
    [
        (Raises("build", "TypeError", "keyword"), raised("build"), Status.CONFORMS),
        (Raises("build"), raised("apply"), Status.FAILED),
        (Raises(type="ValueError"), raised("build"), Status.FAILED),
        (Raises(saying="kernel"), raised("build"), Status.FAILED),
        (Raises(), {"status": "fault", "reason": "a bug in the harness"}, Status.FAILED),
    ],
)
def test_an_error_must_be_the_expected_one(expect, outcome, status):
    assert verdict(outcome, case=replace(CASE, expect=expect)).status is status


def test_a_changed_request_is_stale():
    changed = replace(CASE, request=CASE.request | {"grads": [[30, 40]]})
    assert "stale" in verdict(RecordedTarget.of("2.0.0").outcome(changed), case=changed).problem


@pytest.mark.parametrize(
    ("target", "device"), [("2.0.2", "cpu"), ("2.1.0", "cpu"), ("2.0.0", "gpu")]
)
def test_an_unrecorded_build_may_keep_or_mend_a_neighbours_bug(target, device):
    outcomes = [grads([NAN, NAN]), grads([0.6, 0.8]), grads([0.0, 0.0])]
    found = [verdict(outcome, target, [NOTE], device=device).status for outcome in outcomes]
    assert found == [Status.DIFFERS, Status.CONFORMS, Status.FAILED]


def test_an_unrecorded_build_has_no_excuse_in_a_distant_release():
    assert verdict(grads([NAN, NAN]), "2.2.0", [NOTE]).status is Status.FAILED


def test_a_release_that_has_the_subject_and_no_case_was_not_asked():
    absent = verdict({"status": "absent", "reason": ""}, "1.7.2")
    assert cell([absent]).status is Status.NOT_ASKED
    later = replace(absent, clause=replace(absent.clause, exists="from 2.0"))
    assert cell([later]).status is Status.ABSENT
