"""compare on the porting guide's recipe: right ports agree, and planted mistakes are located.

``make mistakes`` tries all of them. These are one or two of each stage.
"""

import json
import re
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from paddle_conform.clauses import CLAUSES
from paddle_conform.oracles import launcher
from paddle_migrate.compare import messages, page, report
from proof.mistakes import PLANTED, Bench

needs_paddle = pytest.mark.skipif(not launcher("3.3.1").exists(), reason="make oracles")


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("mistakes"), steps=3)


@needs_paddle
@pytest.mark.parametrize("pair", ["port-adamw", "static"])
def test_a_right_script_agrees_with_its_dropout_shuffling_and_evaluation(bench, pair):
    found = bench.compare(pair)
    assert (found.verdict, found.reasons) == ("agree", [])
    assert len(found.pairing.pairs) == 9
    notes = {note.id for note in found.notes}
    assert "dropout-off" in notes
    assert not notes & {"no-evaluation", "schedule-unknown"}
    assert max(row.gap for row in found.rows) < 1e-4


@needs_paddle
@pytest.mark.parametrize(
    "name",
    [
        *("decay-deleted", "schedule-step-deleted", "checkpoint-load-lost", "seed-lost"),
        *("evaluation-in-training-mode", "features-detached", "static-padding-mode"),
        "a-norm-for-each-group",
    ],
)
def test_a_mistake_is_located(bench, name):
    found, is_caught, is_located = bench.plant(name)
    assert (is_caught, is_located) == (True, True), report.as_text(found, "en")


@needs_paddle
def test_an_idle_clip_may_be_written_by_hand_but_not_deleted(bench):
    assert bench.plant("idle-clip-deleted")[1:] == (True, True)
    by_hand = (
        "        gradients = [p.grad for p in model.parameters() if p.grad is not None]\n"
        "        norm = float(sum(g.square().sum() for g in gradients)) ** 0.5\n"
        "        for g in gradients:\n"
        "            g.set_value(g * min(1.0, 500 / norm))\n"
        "        optimizer.step()"
    )
    planted = PLANTED["idle-clip-deleted"]
    edits = [*planted["edit"], ["        optimizer.step()", by_hand]]
    found = bench.compare("dygraph", planted["both"], edits)
    assert found.verdict == "agree", report.as_text(found, "en")
    assert "--scale-clip 0.0001" in report.as_text(found, "en")


@needs_paddle
def test_the_first_layer_is_shown_in_both_scripts_and_their_text_stays_text(bench):
    line = "features.amax(dim=[2, 3])  # </pre><script>alert(1)</script>"
    norm = "paddle_ref.nn.BatchNorm2D(16, momentum=0.9, epsilon=1e-5)"
    edits = [["features.mean(dim=[2, 3])", line], [norm, "nn.BatchNorm2d(16, momentum=0.9)"]]
    found = bench.compare("port", edit=edits)
    assert "clause-momentum" in [reason.id for reason in found.reasons]
    where = json.loads(report.as_json(found, "en"))["where"]
    assert (where["stage"], where["old"]["name"], where["new"]["name"]) == (
        "forward",
        "mean",
        "amax",
    )
    for language, first in (("en", "first to differ"), ("zh", "第一处差异")):
        assert f"new.py:{where['new']['line']} amax" in report.as_text(found, language)
        soup = BeautifulSoup(page.as_html(found, language), "html.parser")
        assert line in soup.select_one("pre.new").text
        assert "mean(axis=[2, 3])" in soup.select_one("pre.old").text
        assert not soup.select("script, link, img, [src], [href]")
        assert len(soup.select("figure polyline")) == 7
        row = soup.select_one("tr.first").text
        assert "amax" in row
        assert first in row


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_porting_guide_quotes_the_real_verdict(language):
    """The manual's own tests run its commands."""
    guide = Path(__file__).parents[2] / "docs" / f"porting.{language}.md"
    assert messages.say("agree", steps=5, rtol=1e-3).text(language) in guide.read_text("utf-8")


def test_there_are_thirty_mistakes_of_every_stage():
    stages = {name[6:] for name in messages.TEXTS if name.startswith("stage-")} - {"length"}
    assert len(PLANTED) >= 30
    assert {planted["stage"] for planted in PLANTED.values()} == stages


def test_the_clauses_that_are_named_exist():
    texts = [texts for name, texts in messages.TEXTS.items() if name.startswith("clause-")]
    named = [re.search(r"(?:clause|条款) ([\w.-]+)", text)[1] for pair in texts for text in pair]
    assert len(named) == 10
    assert set(named) <= {clause.id for clause in CLAUSES}
