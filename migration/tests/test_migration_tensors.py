"""Tensors are followed through a project, and only what may be one gets a helper."""

import textwrap

import pytest

from paddle_migrate import migrate
from paddle_migrate.project.run import migrate_files
from paddle_migrate.results import Options

HEAD = """
import collections
import numpy as np
import paddle.fluid as fluid
from paddle.fluid.dygraph import to_variable
counts = to_variable(np.array([7, 9], "int64"))
scores = to_variable(np.ones(2, "float32"))
net = fluid.dygraph.Linear(2, 1)
"""


def migrated(code, release="1.8"):
    text = migrate(HEAD + textwrap.dedent(code), release).text
    return text[text.index("net = ") :]


@pytest.mark.parametrize(
    "code",
    [
        "def half(value):\n    return value / 2\nhalf(counts)",
        "def half(**given):\n    return given['n'] / 2\nhalf(n=counts)",
        "def half(*given):\n    return given[1] / 2\nhalf(0, counts)",
        "def batches():\n    yield scores, counts\nfor _, n in batches():\n    n / 2",
        "seen = []\nseen.append(counts)\nsum(seen) / 2",
        "Batch = collections.namedtuple('Batch', 'x n')\nBatch(scores, counts).n / 2",
        "class Feed:\n    def __iter__(self): return self\n    def __next__(self): return counts\n"
        "for n in Feed():\n    n / 2",
        "def halve(n):\n    return n / 2\nhooks.add(halve)\nhooks.fire(counts)",
        "fluid.layers.autoincreased_step_counter() / 2",
        "list(map(lambda n: n / 2, [counts]))",
        "def half(unseen):\n    return fluid.layers.reduce_sum(unseen) / 2",
    ],
)
def test_an_integer_tensor_is_followed_to_its_division(code):
    assert '"/", 2)' in migrated(code)


@pytest.mark.parametrize(
    "code",
    [
        "scores / 2",
        "counts.numpy() / 2",
        "counts.shape[0] / 2",
        "counts.astype('float32') / 2",
        "x, n = scores, counts\nx / 2",
        "both = {'x': scores, 'n': counts}\nboth['x'] / 2",
        "counts * 0.5 + 1",
        "counts > 0.5",
        "net(scores).detach()",
        "scores * net.weight.detach() + net.weight[0]",
        "outs = [net(scores), scores]\nfluid.layers.concat([outs[0], outs[1]])",
        "fluid.layers.reshape(scores, [fluid.layers.shape(scores)[0], 1])",
        "fluid.layers.concat([fluid.layers.reduce_sum(scores, dim=1)])",
        "batch = np.zeros(2)\nfor i in range(2):\n    batch[i] = i\nkept = [to_variable(batch)]",
        "def rows():\n    yield np.ones(2)\nfor row in rows():\n    net(to_variable(row))",
    ],
)
def test_a_lookalike_stays_plain(code):
    text = migrate(HEAD + code, "1.8").text
    assert text.count("def ") == code.count("def ")
    assert "clone" not in text
    assert "atleast_1d" not in text


def test_a_file_without_fluid_is_mended_only_where_tensors_reach_it(tmp_path):
    (tmp_path / "stats.py").write_text(
        "def ratio(a, b):\n    return a / b\n\n\ndef share(a, b):\n    return a / b\n\n\n"
        "def read(loss):\n    return float(loss)\n"
    )
    (tmp_path / "main.py").write_text(
        f"{HEAD}import stats\nstats.ratio(counts, 2), stats.share(3, 2), stats.read(scores[:1])\n"
    )
    results = migrate_files(sorted(tmp_path.glob("*.py")), Options("1.8", "3.3", write=False), map)
    text = next(r.new for r in results if r.path.name == "stats.py").decode()
    assert 'def ratio(a, b):\n    return fluid_compat.old_arithmetic(a, "/", b)' in text
    assert "def share(a, b):\n    return a / b" in text
    assert "float(np.array(loss).item())" in text


def test_a_default_for_a_missing_tensor_keeps_the_tensor():
    assert "(scores if is_set(scores) else counts)" in migrated("mask = scores or counts", "1.7")


def test_to_variable_as_a_value_shares_memory_only_if_an_array_is_refilled():
    assert "share_memory" not in migrated("feed(to_variable)")
    assert "feed(share_memory)" in migrated("def fill(array): array[:] = 0\nfeed(to_variable)")


def test_a_clip_that_another_file_may_pass_to_an_attr_is_reported(tmp_path):
    attrs = (
        "import paddle.fluid as fluid\ndef attr(**given):\n    return fluid.ParamAttr(**given)\n"
    )
    (tmp_path / "attrs.py").write_text(attrs)
    (tmp_path / "main.py").write_text("from attrs import attr\nattr(gradient_clip=clip)\n")
    results = migrate_files(sorted(tmp_path.iterdir()), Options("1.7", "3.3", write=False), map)
    assert "mapping.starred" in {at.finding.key for result in results for at in result.findings}


@pytest.mark.parametrize(
    ("limit", "is_cut"), [("done / total", True), ("args.limit", True), ("len(names) - 1", False)]
)
def test_a_limit_for_integers_is_cut_unless_it_is_whole(limit, is_cut):
    assert ("old_arithmetic(counts" in migrated(f"counts < {limit}")) == is_cut
