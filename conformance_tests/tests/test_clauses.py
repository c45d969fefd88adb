"""The suite itself: every case on the reference, on every recording, and on installed releases."""

import functools
import itertools
import re

import pytest

from paddle_conform import oracles
from paddle_conform.checking import equivalence
from paddle_conform.clauses import CLAUSES
from paddle_conform.judge import Status, judge
from paddle_conform.model import REFERENCE, Identity, Text
from paddle_conform.recording.files import Recording, path_of
from paddle_conform.releases import RELEASES, span
from paddle_conform.reports import summary
from paddle_conform.targets.live import PaddleTarget
from paddle_conform.targets.recorded import RECORDED, recorded_verdicts
from paddle_conform.targets.reference import ReferenceTarget

CASES = [(clause, case) for clause in CLAUSES for case in clause.cases]
ON_ONE_PROCESS = [(c, case) for c, case in CASES if case.request["kind"] != "ranks"]
each_clause = pytest.mark.parametrize("clause", CLAUSES, ids=lambda clause: clause.id)


@functools.cache
def verdicts_of(name):
    if name != REFERENCE:
        return recorded_verdicts(name)
    target = ReferenceTarget()
    return [judge(c, case, target.identity, target.outcome(case)) for c, case in ON_ONE_PROCESS]


def failures(verdicts):
    failed = [verdict for verdict in verdicts if verdict.status is Status.FAILED]
    return "\n".join(line for verdict in failed for line in summary.failure(verdict))


@pytest.mark.parametrize(
    ("clause", "case"),
    [
        pytest.param(c, case, id=c.case_id(case))
        for c, case in ON_ONE_PROCESS
        if REFERENCE in case.present
    ],
)
def test_reference(clause, case):
    verdict = judge(clause, case, ReferenceTarget.identity, ReferenceTarget().outcome(case))
    assert verdict.status is Status.CONFORMS, "\n".join(summary.failure(verdict))


@each_clause
def test_recordings(clause):
    assert not failures(v for name in RECORDED for v in verdicts_of(name) if v.clause is clause)


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.version)
def test_live_release_does_what_was_recorded(release):
    if not oracles.launcher(release.version).exists():
        pytest.skip(oracles.why_unavailable(release) or "not installed: see `make oracles`")
    with PaddleTarget([str(oracles.launcher(release.version))]) as target:
        assert target.identity == Identity.of(release.version)
        # Backwards, so that a case which leans on an earlier one shows up.
        live = [judge(c, case, target.identity, target.outcome(case)) for c, case in CASES[::-1]]
    assert not failures(live)
    assert [v.status for v in live[::-1]] == [v.status for v in verdicts_of(release.version)]


@pytest.mark.parametrize(
    ("legacy", "new"),
    [(REFERENCE, REFERENCE), *itertools.product(span("up to 2.0, 2.4"), span("from 2.0"))],
)
def test_legacy_equals_new_unless_a_clause_says_otherwise(legacy, new):
    pairs = list(equivalence.pairs(verdicts_of(legacy), verdicts_of(new)))
    assert [pair.legacy.id for pair in pairs if not (pair.equal or pair.explained)] == []
    equal = {pair.legacy.clause.id for pair in pairs if pair.equal}
    different = {pair.legacy.clause.id for pair in pairs if not pair.equal}
    assert {"value.clamp", "norm.per-tensor", "global-norm.joint-scale"} <= equal - different


@each_clause
def test_every_part_of_a_note_explains_something(clause):
    used = {
        (id(v.note), v.target, v.note.pattern_for(v.case))
        for name in RECORDED
        for v in verdicts_of(name)
        if v.clause is clause and v.note
    }
    for note in clause.notes:
        own = [(release, pattern) for which, release, pattern in used if which == id(note)]
        assert {release for release, _ in own} == set(note.releases), note.text.en
        assert {pattern for _, pattern in own} == set(note.instead), note.text.en


@each_clause
def test_every_release_that_has_the_subject_is_asked(clause):
    asked = {version for case in clause.cases for version in case.present} - {REFERENCE}
    assert asked == set(span(clause.exists))


@each_clause
def test_notes_name_series_and_not_versions(clause):
    for note in clause.notes:
        assert note.releases
        assert not re.search(r"\d\.\d+\.\d", note.where)


@each_clause
def test_prose_is_in_both_languages_with_the_same_code(clause):
    texts = [clause.title, clause.text, *(t for n in clause.notes for t in (n.text, n.advice))]
    texts += [Text(" ".join(note.gist.en), " ".join(note.gist.zh)) for note in clause.notes]
    for text in texts:
        assert not re.search("[\u4e00-\u9fff]", text.en)
        assert re.search("[\u4e00-\u9fff]", text.zh) or text.zh == text.en
        assert text.en.count("`") % 2 == text.zh.count("`") % 2 == 0


def test_every_case_can_be_shown_as_a_failure():
    crashed = {"status": "crashed", "reason": "exit status 1"}
    for clause, case in CASES:
        verdict = judge(clause, case, Identity("port", None, exact=False), crashed)
        assert f"--case {verdict.id}" in failures([verdict])


def test_ids_are_unique():
    ids = [clause.id for clause in CLAUSES] + [clause.case_id(case) for clause, case in CASES]
    assert len(set(ids)) == len(ids)


@pytest.mark.parametrize("version", RECORDED)
def test_a_recording_holds_the_current_cases_and_no_others(version):
    recording = Recording.read(path_of(version))
    assert Identity.from_provenance(recording.provenance, "cpu").name == version
    recorded = {name: entry["request"] for name, entry in recording.entries.items()}
    assert recorded == {c.case_id(case): case.digest for c, case in CASES}, "run `make record`"
