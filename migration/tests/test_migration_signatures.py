"""The rows and the helpers, held to the signatures that the real releases declare."""

import re
from dataclasses import replace

import pytest

from paddle_migrate import migrate
from paddle_migrate.analysis import signatures as by_release
from paddle_migrate.mapping import loader
from paddle_migrate.mapping.loader import Form
from proof import signature_checks, signatures

ROWS = {name: row for name, row in loader.rows().items() if row.is_fluid}
# Parameters that a row does not take as fluid did, each with a call that must be reported.
REPORTED = {
    "fluid.dygraph.grad": {"backward_strategy": "x, y, backward_strategy=s"},
    "fluid.ParamAttr": {"do_model_average": "None, None, 1.0, None, True, a"},
    "fluid.WeightNormParamAttr": {
        "do_model_average": "None, None, None, 1.0, None, True, a",
        "gradient_clip": "gradient_clip=c",
    },
}
# Of classes that were not there to be called: 1.7's loader, and the base of the optimizers.
ABSTRACT = {"fluid.io.DataLoader": {"dataset"}, "fluid.optimizer.Optimizer": {"name"}}


def parameters_at_fault(row):
    return {re.search(r", (\S+): ", fault)[1] for fault in signature_checks.faults(row)}


@pytest.mark.parametrize("table", loader.tables(), ids=lambda table: table.subject)
def test_rows_read_arguments_as_fluid_did(table):
    for row in (row for row in table.rows if row.is_fluid):
        known = {*REPORTED.get(row.name, ()), *ABSTRACT.get(row.name, ())}
        assert parameters_at_fault(row) == known, signature_checks.faults(row)


@pytest.mark.parametrize(
    "call", [f"{name}({given})" for name, calls in REPORTED.items() for given in calls.values()]
)
def test_an_argument_that_a_row_does_not_take_is_reported(call):
    findings = migrate(f"import paddle.fluid as fluid\n{call}\n").findings
    assert "manual" in [finding.kind for finding in findings]


@pytest.mark.parametrize("release", signatures.SOURCES)
def test_rules_know_each_release_s_order_of_parameters(release):
    names = [name for name in ROWS if by_release.is_known(name) and signatures.of(name, release)]
    assert len(names) > 10
    assert {name: by_release.parameters(name, release[:3]) for name in names} == {
        name: signatures.of(name, release).positional for name in names
    }


@pytest.mark.parametrize(
    ("name", "changes", "parameters"),
    [
        ("layers.log_loss", {"takes": "input, label, name=None, epsilon=1e-4"}, "name epsilon"),
        ("layers.log_loss", {"takes": "input, label, epsilon=1e-5, name=None"}, "epsilon"),
        ("layers.mse_loss", {"takes": "input, label, reduction='mean'"}, "reduction"),
        ("layers.margin_rank_loss", {"always": ()}, "margin"),
        ("layers.resize_bilinear", {"always": ("align_mode",)}, "align_corners"),
        (
            "layers.log_loss",
            {"new": "paddle.nn.functional.log_loss(input, label, eps=epsilon)"},
            "eps",
        ),
        ("layers.pixel_shuffle", {"new": "paddle.tile"}, "upscale_factor"),
        ("dygraph.Conv2D", {"base": "FluidLinear"}, "stride"),
    ],
    ids=[
        "swapped parameters",
        "a wrong default",
        "an invented parameter",
        "an omitted default that changed",
        "one of two omitted defaults",
        "a keyword that the callee lacks",
        "a rename to other keywords",
        "a helper with other parameters",
    ],
)
def test_a_wrong_row_is_found(name, changes, parameters):
    changes = dict(changes)
    if "new" in changes:
        changes["forms"] = (Form(changes.pop("new")),)
    assert parameters_at_fault(replace(ROWS[f"fluid.{name}"], **changes)) >= {*parameters.split()}


def test_a_row_that_no_release_of_fluid_has_is_labelled_not_run():
    for row in ROWS.values():
        if not any(signatures.recorded(row.name, release) for release in signatures.SOURCES):
            assert set(signatures.SOURCES) <= set(row.not_run), row.name
