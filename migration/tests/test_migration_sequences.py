"""LoD sequences: what is wrapped, and what is not."""

import pytest

from paddle_conform import oracles
from paddle_migrate import migrate
from proof import forked

FLUID = "import paddle.fluid as fluid\n"
ROW_SUMS = "y = fluid.layers.reduce_sum(x, dim=1)\n"
# The last rows of the table are often left out. Paddle's sparse kernel then moves one at random.
SPARSE_ADAM = """
import numpy as np
ids = fluid.data("ids", [None], "int64")
rows = fluid.embedding(ids, [30, 4], True, param_attr="table")
fluid.optimizer.Adam(0.1, beta1=0.0).minimize(fluid.layers.reduce_sum(rows))
exe, rng = fluid.Executor(fluid.CPUPlace()), np.random.RandomState(0)
exe.run(fluid.default_startup_program())
table = lambda: np.array(fluid.global_scope().find_var("table").get_tensor())
for _ in range(300):
    before, fed = table(), rng.randint(rng.randint(20, 31), size=24)
    exe.run(feed={"ids": fed})
    print(set(np.nonzero((table() != before).any(1))[0]) == set(fed))
"""


@pytest.mark.parametrize(
    ("code", "is_wrapped"),
    [
        ("x = fluid.data('x', [None, 2], lod_level=1)\n" + ROW_SUMS, True),
        ("x = fluid.layers.data('x', [2], True, 'float32', levels)\n" + ROW_SUMS, True),
        ("fluid.layers.py_reader(2, shapes, types, [0, 1])\n" + ROW_SUMS, True),
        (ROW_SUMS + "fluid.layers.sequence_softmax(y)\n", True),
        ("x = fluid.data('x', [None, 2], lod_level=0)\n" + ROW_SUMS, False),
        ("fluid.layers.py_reader(2, shapes, types, [0, 0])\n" + ROW_SUMS, False),
        (ROW_SUMS + "fluid.layers.sequence_mask(y)\n", False),
        ("fluid.layers.reduce_sum(fluid.data('x', [None, 2], lod_level=1))\n", False),
    ],
)
def test_a_lod_is_passed_on_only_where_there_may_be_one(code, is_wrapped):
    assert ("keeping_lod(paddle.sum)(" in migrate(FLUID + code, "1.8").text) == is_wrapped


def test_a_sparse_adam_moves_no_row_that_has_no_gradient():
    if not oracles.launcher("3.3.1").exists():
        pytest.skip("Paddle 3.3.1 is not installed")
    code = migrate(FLUID + SPARSE_ADAM, "1.8").text
    done = forked.run({"main.py": code.encode()}, "3.3.1", ["main.py"])
    assert done.stdout.split() == ["True"] * 300
