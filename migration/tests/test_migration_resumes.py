"""Training goes on from fluid's checkpoints with the same losses, as the real releases ran it."""

import pytest

from proof import resumes


@pytest.mark.parametrize("case", resumes.cases(), ids=lambda case: case.id)
def test_the_migrated_program_resumes_as_fluid_did(case):
    assert list(resumes.faults(case)) == []
