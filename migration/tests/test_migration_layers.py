"""Layers and losses: what depends on the code around the call."""

import pytest

from paddle_migrate import migrate
from paddle_migrate.project.run import migrate_files
from paddle_migrate.results import Options

MODEL = """\
import paddle.fluid as fluid


class Net(fluid.dygraph.Layer):
    def __init__(self):
        super().__init__()
        self.hidden = fluid.dygraph.Linear(3, 2, act="relu")

    def forward(self, x):
        return self.hidden(x)
"""


def run(code):
    return migrate(f"import paddle.fluid as fluid\n{code}\n", "1.8")


def to_read(code):
    return [finding.key for finding in run(code).findings if finding.kind != "rewritten"]


@pytest.mark.parametrize(
    ("use", "is_inlined"),
    [
        ("Net()(1)", True),
        ("Net().hidden(1)", False),
        ("[part(1) for part in Net().sublayers()]", False),
    ],
)
def test_an_activation_stays_with_a_layer_that_another_file_can_reach(tmp_path, use, is_inlined):
    (tmp_path / "model.py").write_text(MODEL)
    (tmp_path / "train.py").write_text(f"from model import Net\n{use}\n")
    results = migrate_files(sorted(tmp_path.glob("*.py")), Options("1.8", "3.3", write=False), map)
    model = next(result.new for result in results if result.path == tmp_path / "model.py").decode()
    assert ("relu(self.hidden(x))" in model) == is_inlined
    assert ("with_act(paddle.nn.Linear(3, 2)" in model) != is_inlined


@pytest.mark.parametrize(("acts", "is_plain"), [("'relu', None", True), ("'leaky_relu',", False)])
def test_a_static_layer_keeps_the_activations_that_have_not_changed(acts, is_plain):
    text = run(f"for act in ({acts}):\n    fluid.layers.batch_norm(x, act=act)").text
    assert ("paddle.static.nn.batch_norm(x, act=act)" in text) == is_plain


@pytest.mark.parametrize(
    ("line", "is_reported"),
    [("label[3:] = -100", True), ("last = losses[n-100:]", False), ("low = -100.0", False)],
)
def test_a_label_that_is_ignored_by_default_is_reported(line, is_reported):
    found = to_read(f"{line}\nfluid.layers.softmax_with_cross_entropy(x, label)")
    assert found == ["mapping.ignored-samples"] * is_reported


def test_a_dropped_seed_is_reported_also_where_the_layer_keeps_its_old_attributes():
    assert to_read("fluid.dygraph.Dropout(0.1, seed=3)._dropout_prob") == ["mapping.dropout-seed"]


def test_a_norm_with_one_frozen_parameter_is_reported():
    frozen = "fluid.ParamAttr(trainable=False)"
    call = f"fluid.layers.batch_norm(x, param_attr={frozen}"
    assert to_read(f"{call})") == ["mapping.half-frozen"]
    assert to_read(f"{call}, bias_attr={frozen})") == []
