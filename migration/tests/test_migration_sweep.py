"""The generated calls: that they vary what they should, and that a wrong row does not pass."""

from dataclasses import replace

import pytest

from paddle_conform import oracles
from paddle_migrate.catalog import message
from paddle_migrate.mapping import loader
from proof import rows
from proof.sweep import generator, quick, verdicts

live = pytest.mark.skipif(
    not oracles.launcher(rows.LATEST).exists(), reason="Paddle 3.3.1 is not installed"
)


def _generated(name, accepts):
    cases = [case for t in loader.tables() for case in rows.cases(t) if case.row.name == name]
    return generator.generate(cases, lambda listed: [accepts(case.text) for case in listed])


@pytest.mark.parametrize(
    "code",
    [
        "fluid.layers.reduce_sum(x)",
        "fluid.layers.reduce_sum(input=x, dim=1)",
        "fluid.layers.reduce_sum(x, 1, True)",
        "import numpy as np\nfluid.layers.reduce_sum(x, dim=np.int64(0))",
        "given_dim = hidden(1)\nfluid.layers.reduce_sum(x, dim=given_dim)",
        "fluid.layers.reduce_sum(x__rank4, dim=1)",
        "fluid.layers.reduce_sum(x__float64, dim=1)",
        "fluid.layers.reduce_sum(x__edges, dim=1)",
    ],
)
def test_calls_vary_arguments_spellings_and_inputs(code):
    made = _generated("fluid.layers.reduce_sum", lambda _: True)
    assert code in [case.text for case in made.cases]


def test_a_row_without_takes_is_swept_by_its_real_signature():
    made = _generated("fluid.layers.unique_with_counts", lambda _: True)
    assert any("dtype='int64'" in case.text for case in made.cases)


def test_a_parameter_that_fluid_never_accepted_is_listed():
    made = _generated("fluid.layers.reduce_sum", lambda code: "name=" not in code)
    assert (made.optional, made.unvaried) == (3, ["fluid.layers.reduce_sum(name=)"])


def test_each_cause_has_one_reason():
    for cause in verdicts.causes():
        assert sum(map(bool, (cause.finding, cause.bug, cause.open))) == 1, cause
        assert not cause.finding or message(cause.finding).kind == "review"


@live
def test_a_sample_does_on_3_3_what_it_did_on_fluid():
    assert [(v.case.text, v.where, v.detail) for v in quick.faults(quick.cases())] == []


@live
@pytest.mark.parametrize(
    "mistake",
    [{"always": ()}, {"takes": "x, offset=0.5, slope=0.2, name=None"}],
    ids=["today's default", "two parameters swapped"],
)
def test_a_wrong_row_is_caught(monkeypatch, mistake):
    cases = [case for case in quick.cases() if case.row.name == quick.WHOLE_ROW]
    wrong = replace(loader.rows()[quick.WHOLE_ROW], **mistake)
    monkeypatch.setitem(loader.rows(), quick.WHOLE_ROW, wrong)
    assert any("results were" in fault.detail for fault in quick.faults(cases[:20]))
