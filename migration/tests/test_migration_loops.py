"""What is added and reported for the loops of a static graph, and what is not."""

import pytest

from paddle_migrate import migrate

FLUID = "import paddle.fluid as fluid\n"
LOOP = "with fluid.layers.While(going).block():\n    {}\n"
JOIN = "fluid.layers.tensor_array_to_tensor(array)\n"


def reported(code):
    findings = migrate(FLUID + code, "1.8").findings
    return [f.key for f in findings if f.kind != "rewritten"]


@pytest.mark.parametrize(
    ("code", "keys"),
    [
        (LOOP.format("fluid.layers.assign(x * 2, x)"), ["control-flow.overwritten"]),
        (LOOP.format("fluid.layers.sums([x, y], out=x)"), ["control-flow.overwritten"]),
        (LOOP.format("y = fluid.layers.assign(x)") + "fluid.layers.assign(y, x)\n", []),
        (JOIN * 2, ["control-flow.joined-twice"]),
        (JOIN, []),
    ],
)
def test_only_gradients_that_fluid_got_wrong_are_reported(code, keys):
    assert reported(code) == keys


def test_a_loop_in_dygraph_mode_needs_no_helper():
    loop = "fluid.layers.while_loop(test, step, [x])\n"
    assert "use_old_loops" in migrate(FLUID + loop, "1.8").text
    assert (
        "use_old_loops"
        not in migrate(f"{FLUID}with fluid.dygraph.guard():\n    {loop}", "1.8").text
    )


@pytest.mark.parametrize("name", ["linear_chain_crf", "crf_decoding", "edit_distance", "warpctc"])
def test_an_operator_of_the_graph_is_left_with_advice_in_dygraph_mode(name):
    key, *_ = reported(f"with fluid.dygraph.guard():\n    fluid.layers.{name}(x, y)\n")
    assert key.endswith("-in-dygraph")
