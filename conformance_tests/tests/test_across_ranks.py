"""The cases across ranks: the reference, faults planted in it, and Paddle's launcher."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from paddle_conform import oracles
from paddle_conform.clauses import across_ranks
from paddle_conform.judge import Status, judge_all
from paddle_conform.reports import summary
from paddle_conform.targets.live import PaddleTarget
from paddle_conform.targets.reference import ReferenceTarget

PORTS = Path(__file__).parent / "ports"
ON_TWO = [
    replace(clause, cases=[case for case in clause.cases if len(case.request["ranks"]) == 2])
    for clause in across_ranks.CLAUSES
]


def not_conforming(verdicts):
    bad = [verdict for verdict in verdicts if verdict.status is not Status.CONFORMS]
    return "\n".join(line for verdict in bad for line in summary.failure(verdict))


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    """Every rank loads ports/planted/sitecustomize.py, whose faults are switched on by a file."""
    switch = tmp_path_factory.mktemp("fault") / "name"
    switch.write_text("")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(PORTS / "planted")
        patch.setenv("PLANTED_FAULT", os.fspath(switch))
        with ReferenceTarget() as target:

            def verdicts(fault, clauses):
                switch.write_text(fault)
                return judge_all(clauses, target)

            yield verdicts


def test_the_reference_conforms_on_two_and_three_ranks(plant):
    assert not not_conforming(plant("", across_ranks.CLAUSES))


@pytest.mark.parametrize(
    ("fault", "rejected_by", "passed_by"),
    [
        ("no synchronization", "forward", "evaluation"),
        ("forward only", "backward", "forward"),
        ("ranks weighted equally", "uneven-ranks", "backward"),
        ("local running statistics", "running-statistics", "backward"),
        ("summed parameter gradients", "backward", "running-statistics"),
        ("mean of squares", "large-mean", "forward"),
    ],
)
def test_the_suite_rejects(plant, fault, rejected_by, passed_by):
    failed = [verdict for verdict in plant(fault, ON_TWO) if verdict.status is Status.FAILED]
    # Wrong values, so that a fault which merely breaks the code does not count.
    assert {verdict.outcome["status"] for verdict in failed} == {"values"}
    clauses = {verdict.clause.id.removeprefix("sync-batch-norm.") for verdict in failed}
    assert rejected_by in clauses
    assert passed_by not in clauses


@pytest.mark.skipif(not oracles.launcher("3.3.1").exists(), reason="Paddle 3.3.1 is not installed")
def test_paddles_launcher_carries_the_cases_with_a_stand_in_for_the_kernel():
    python = [str(oracles.launcher("3.3.1")), str(PORTS / "paddle_with_cpu_sync.py")]
    with PaddleTarget(python) as target:
        assert not not_conforming(judge_all(ON_TWO, target))
