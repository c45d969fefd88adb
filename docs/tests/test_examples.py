import shutil

import pytest

from fluidbridge_docs import examples
from paddle_conform import oracles
from paddle_conform.errors import CannotRun
from paddle_conform.model import REFERENCE

RUNS = [
    pytest.param(block, target, id=f"{block.id}-{target}")
    for block in examples.all_blocks()
    for target in block.targets
]


@pytest.mark.parametrize(("block", "target"), RUNS)
def test_a_block_prints_what_its_page_shows(block, target):
    shown = block.recorded_output(target)
    assert shown.strip()
    if target == REFERENCE or oracles.launcher(target).exists():
        assert block.run(target) == shown


@pytest.mark.parametrize("name", examples.names())
def test_all_tabs_print_the_same(name):
    blocks = examples.example(name)
    assert len({block.recorded_output(t) for block in blocks for t in block.targets}) == 1


@pytest.mark.parametrize(
    "name", [n for n in examples.names() if "clip" in examples.example(n)[0].code]
)
def test_the_clip_bites(name):
    before, after = examples.example(name)[-1].recorded_output(REFERENCE).splitlines()
    assert before.removeprefix("gradients:").split() != after.removeprefix("clipped:").split()


def test_an_edited_block_has_no_recording(tmp_path):
    path = tmp_path / "fluid.py"
    shutil.copy(examples.EXAMPLES / "by_value" / "fluid.py", path)
    assert examples.Block.read(path).recorded_output("1.8.5")
    path.write_text(path.read_text().replace("max=2.0", "max=3.0"))
    with pytest.raises(CannotRun, match="make record"):
        examples.Block.read(path).recorded_output("1.8.5")


def test_a_tab_cannot_claim_another_tabs_release(tmp_path):
    (path := tmp_path / "fluid.py").write_text("# Runs on: 3.3.1\n")
    with pytest.raises(CannotRun, match="must start with"):
        examples.Block.read(path)
