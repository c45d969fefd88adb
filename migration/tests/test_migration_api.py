"""The index of names and signatures, the rule that reads it, and what it shows about a release."""

import pytest

from paddle_migrate import migrate
from paddle_migrate.api import index, signature
from paddle_migrate.module import Module
from paddle_migrate.project.plan import lone_plan
from paddle_migrate.releases import LATEST, RELEASES
from paddle_migrate.rules.api import changes, verdicts
from paddle_migrate.text.source import Source
from proof import signatures

HEAD = "import paddle\nfrom paddle import nn\n"


def migrated(code, release="2.4", target="3.3"):
    """The code after the head, and the messages of this rule."""
    done = migrate(f"{HEAD}{code}\n", release, target)
    assert migrate(done.text, None, target).text == done.text
    text = done.text.partition("# paddle-migrate")[0].removeprefix(HEAD).strip()
    return text, [f.key.partition(".")[2] for f in done.findings if f.rule == "changed-api"]


@pytest.mark.parametrize(
    ("release", "old", "new"),
    [
        ("2.4", "nn.Dropout(0.5, [0])", "nn.Dropout(0.5, axis=[0])"),
        ("2.4", "paddle.nanmedian(x, 1)", "paddle.nanmedian(x, 1, keepdim=True)"),
        ("2.4", "w.uniform_()", "w.uniform_(min=-1.0)"),
        ("2.4", "paddle.ones([]).norm(axis=a)", 'paddle.ones([]).norm(axis=a, p="fro")'),
        ("2.2", "paddle.distributed.send(x, use_calc_stream=True)", "paddle.distributed.send(x)"),
        ("2.4", "paddle.fluid.dygraph.amp.amp_guard()", "paddle.amp.amp_guard()"),
        ("2.4", "paddle.fluid.core.get_all_op_protos()", "paddle.base.core.get_all_op_protos()"),
        (
            "2.4",
            "paddle.io.DataLoader.from_generator()",
            "paddle.base.io.DataLoader.from_generator()",
        ),
        ("2.2", "paddle._C_ops.matmul_v2(x, y)", "paddle._legacy_C_ops.matmul_v2(x, y)"),
        (
            "2.4",
            "class C(nn.Dropout):\n    def __init__(self):\n        super().__init__(0.1, 1)",
            "class C(nn.Dropout):\n    def __init__(self):\n        super().__init__(0.1, axis=1)",
        ),
        (
            "2.4",
            "from paddle.jit import ProgramTranslator as T, save",
            "from paddle.jit import save\n"
            "from paddle.jit.dy2static.program_translator import ProgramTranslator as T",
        ),
    ],
)
def test_what_is_certainly_the_same_is_rewritten(release, old, new):
    assert migrated(old, release)[0] == new


@pytest.mark.parametrize(
    ("release", "code", "message"),
    [
        ("2.4", "def f():\n    return paddle.NPUPlace(0)", "gone"),
        ("2.4", "if hasattr(paddle, 'NPUPlace'):\n    paddle.NPUPlace(0)", "guarded"),
        ("2.4", "c = paddle.inference.Config()\nc.enable_lite_engine()", "gone"),
        ("2.2", "paddle.distributed.send(x, use_calc_stream=False)", "replaced"),
        ("2.0", "net.set_state_dict(state, include_sublayers=False)", "no-argument"),
        ("2.6", "paddle.vsplit(x, [1, 2])", "lands"),
        ("2.4", "nn.Dropout(*given)", "hidden"),
        ("2.4", "paddle.amp.GradScaler(**given)", "other-default"),
        (None, "paddle.amp.GradScaler()\npaddle.static.ExecutionStrategy", "unclear"),
    ],
)
def test_the_rest_is_reported(release, code, message):
    assert message in migrated(code, release)[1]


@pytest.mark.parametrize(
    "code",
    [
        "nn.Dropout(0.5, axis=[0])",
        "w.uniform_(0, 1)",
        "paddle.ones([2]).norm(axis=-1)",
        "nn.functional.interpolate(x, scale_factor=2)",
        "paddle.tensor.transpose(x, [1, 0])",
        "paddle.no_release_has_this(1)",
        "config.enable_lite_engine()",
        "import torch\nw.uniform_()",
        "def uniform_(self):\n    pass\nw.uniform_()",
        "paddle.NPUPlace = int\npaddle.NPUPlace(0)",
    ],
)
def test_a_lookalike_is_left_alone(code):
    assert migrated(code) == (code, [])


def test_a_target_that_still_reads_the_call_alike_needs_nothing():
    code = "nn.Dropout(0.5, [0])\nw.uniform_()"
    assert migrated(code, target="2.6") == (code, [])


def test_a_file_that_may_be_current_is_asked_about_and_not_changed():
    done = migrate(code := f"{HEAD}paddle.uniform([2])\n")
    assert done.text == code
    assert [finding.key for finding in done.findings] == ["source-release.read-as-current"]


def test_a_module_loads_without_what_was_removed_and_fails_where_it_is_used():
    code = (
        "from paddle.jit import TracedLayer\n"
        "class Traced(TracedLayer): pass\n"
        "@TracedLayer.trace\n"
        "def traced(): pass\n"
        "def works(): return 1\n"
    )
    module = {}
    exec(migrate(code, "2.4").text, module)
    assert module["works"]() == 1
    with pytest.raises(NotImplementedError, match=r"paddle\.jit\.TracedLayer"):
        module["traced"]()


@pytest.mark.parametrize(
    ("code", "span"),
    [
        ("import paddle.fluid as fluid\nfluid.layers.fc(x, 1)", "1.5 2.4"),
        ("from paddle.fluid.dygraph.amp import AmpScaler", "2.0 2.4"),
        ("from paddle.fluid.framework import _non_static_mode", "2.3 2.4"),
        ("import paddle\npaddle.einsum('i', x)\npaddle.jit.TracedLayer", "2.2 2.4"),
        ("import paddle\npaddle.distributed.send(x, use_calc_stream=True)", "2.1 2.3"),
        ("import paddle\npaddle.abs(x)\ntry:\n    paddle.einsum\nexcept E:\n    pass", "2.0 3.3"),
        ("import paddle\npaddle.abs(x, no_such=1)\npaddle.no_such\npaddle.nn.Conv2d", "2.0 3.3"),
        ("import paddle\npaddle.jit.TracedLayer\npaddle.base.core", "2.0 3.3"),
    ],
)
def test_names_and_keywords_narrow_the_release_down(code, span):
    possible = Module(Source(code), lone_plan(None), LATEST).possible
    assert f"{possible[0].name} {possible[-1].name}" == span


def test_every_changed_default_of_a_common_name_is_sorted_out():
    holders = ("", ".nn", ".nn.functional", ".nn.initializer", ".optimizer", ".optimizer.lr")
    holders += (".io", ".amp", ".linalg", ".metric", ".vision.ops", ".vision.transforms")
    changed = set()
    for holder, name in ((h, n) for h in holders for n in index.members(f"paddle{h}")):
        known = (signature.of(index.find(f"paddle{holder}.{name}", r)) for r in RELEASES.values())
        *olds, new = list(filter(None, known)) or [None]
        for parameter, was in (pair for old in olds for pair in old.defaults.items()):
            now = new.defaults.get(parameter)
            if name[0] != "_" and was and now and not changes.is_same(was, now):
                changed.add((name, parameter))
    assert ("uniform", "min") in changed
    assert changed <= verdicts.SAME_DEFAULT | verdicts.KEPT_DEFAULT


@pytest.mark.parametrize("series", ["2.0", "3.3"])
def test_the_index_agrees_with_the_signatures_that_were_recorded_one_by_one(series):
    release, compared = RELEASES[series], 0
    for name in signatures.names(release.version):
        ours = signature.of(index.find(name, release))
        if ours and (theirs := signatures.of(name, release.version)):
            assert list(ours.positional) == theirs.positional, name
            compared += 1
    assert compared > 150
