"""Each entry of the error index: its script raises that error, and its fix runs."""

import re
import runpy
from pathlib import Path

import pytest
import torch.distributed as dist

from fluidbridge_docs import examples
from paddle_conform import oracles
from paddle_conform.model import REFERENCE
from proof import forked

PAGE = (Path(__file__).parents[1] / "errors.en.md").read_text("utf-8")
ENTRIES = re.findall(
    r"^### `+(.*?)`+\n\n```\{error-text\} (\w+)\n```\n\n.+\n\n```\{error-fix\} (\w+)", PAGE, re.M
)


def run_here(block):
    """A process of its own would spend seconds on importing torch."""
    try:
        runpy.run_path(str(block.path))
    finally:
        if dist.is_initialized():
            dist.destroy_process_group()


def test_every_script_is_in_an_entry_that_has_a_fix():
    assert sorted(name for _, name, _ in ENTRIES) == [b.path.stem for b in examples.error_blocks()]
    assert {fix for _, _, fix in ENTRIES} == {b.path.stem for b in examples.fix_blocks()}


@pytest.mark.parametrize(("heading", "name", "fix"), ENTRIES, ids=[e[1] for e in ENTRIES])
def test_an_errors_heading_is_its_real_text(heading, name, fix):
    block = examples.Block.read(examples.ERRORS / f"{name}.py")
    (target,) = block.targets
    assert target in examples.Block.read(examples.FIXES / f"{fix}.py").targets
    assert heading in block.recorded_output(target)
    assert "/.cache/" not in block.recorded_output(target)
    varies = name == "sparse_by_value"
    if target == REFERENCE:
        with pytest.raises(Exception, match=re.escape(heading)):
            run_here(block)
    elif oracles.launcher(target).exists() and not varies:
        assert heading in block.run(target, forked.run)


@pytest.mark.parametrize(
    ("block", "target"),
    [pytest.param(b, t, id=f"{b.path.stem}-{t}") for b in examples.fix_blocks() for t in b.targets],
)
def test_a_fix_prints_what_the_page_shows(block, target, capsys):
    shown = block.recorded_output(target)
    assert shown.strip()
    if target == REFERENCE:
        run_here(block)
        assert capsys.readouterr().out == shown
    elif oracles.launcher(target).exists():
        assert block.run(target, forked.run) == shown
