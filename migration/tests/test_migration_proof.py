"""Before and after, as the real releases ran them."""

import io
import json
import re
import tokenize
from pathlib import Path

import pytest

import paddle_migrate
from paddle_conform import oracles
from paddle_conform.errors import CannotRun
from paddle_migrate import migrate
from paddle_migrate.catalog import rules
from proof import examples as proof
from proof import targets_of

pytestmark = pytest.mark.usefixtures("_without_repeats")
RULE_EXAMPLES = proof.rule_examples()
EXAMPLES = [*RULE_EXAMPLES, *proof.scenarios()]


def each(examples):
    return pytest.mark.parametrize("example", examples, ids=lambda example: example.name)


def close_to(values):
    assert values
    return pytest.approx(values, rel=1e-4, abs=1e-7)


def recorded(run):
    return proof.numbers(run.recorded_output())


def names_in(code):
    return {token.string for token in tokenize.generate_tokens(io.StringIO(code).readline)}


def later_releases(example):
    return list(targets_of(example.release).values())


def example_named(name):
    return next(example for example in EXAMPLES if example.name == name)


@each(EXAMPLES)
def test_the_numbers_hold_or_the_user_is_warned(example):
    old = close_to(recorded(proof.before(example)))
    differing = [run.release for run in proof.afters(example) if recorded(run) != old]
    assert differing == list(example.differs_on)
    for target, release in targets_of(example.release).items():
        if release in differing:
            assert "review" in [f.kind for f in proof.migrated(example, target).findings]


@each(RULE_EXAMPLES)
def test_an_example_draws_its_rule_and_runs_on_every_target(example):
    findings = proof.migrated(example, example.target).findings
    assert example.name.partition("/")[0] in [finding.rule for finding in findings]
    assert [run.release for run in proof.afters(example)] == later_releases(example)
    assert not any("paddle.fluid" in run.code for run in proof.afters(example))


@pytest.mark.parametrize("rule", rules().values(), ids=rules())
def test_a_rule_has_an_example_or_says_that_its_advice_was_not_run(rule):
    assert rule.examples or re.search(r"not (been )?run", rule.why["en"])


@each(proof.scenarios())
def test_a_scenario_draws_its_messages(example):
    drawn = {finding.key for finding in proof.migrated(example, "3.3").findings}
    assert drawn >= set(proof.scenarios()[example])


@each([*EXAMPLES, *proof.scripts()])
def test_a_second_run_changes_nothing(example):
    for release in (example.source, None):
        once = migrate(example.before, release).text
        assert migrate(once, release).text == once


@each(proof.scripts())
def test_a_training_script_gives_its_losses_on_every_target_with_no_fluid_left(example):
    losses = recorded(proof.before(example))
    if (given := proof.PROOF / f"{example.name}.json").exists():
        assert losses == close_to(json.loads(given.read_text()))
    assert [run.release for run in proof.afters(example)] == later_releases(example)
    for run in proof.afters(example):
        assert run.release == "2.0.0" or "fluid" not in names_in(run.code)
        assert "paddle.fluid" not in run.code
        assert recorded(run) == close_to(losses)


@each([script for script in proof.scripts() if script.release < "2.6"])
def test_two_hops_give_the_numbers_of_one(example):
    for run in proof.hops(example):
        assert recorded(run) == close_to(recorded(proof.before(example)))


def test_the_examples_use_both_irs_of_3_3():
    drawn = {f.key for example in RULE_EXAMPLES for f in proof.migrated(example, "3.3").findings}
    assert drawn >= {"static-ir.old", "static-ir.new"}


def test_clipping_changes_the_gradients_in_the_examples():
    clipped, unclipped = map(example_named, ("enable-static/main", "dead-clip/too-early"))
    # Three steps of length 0.1 along [3, -4, 12] / 13, against three that each take off a tenth.
    assert recorded(proof.before(clipped)) == close_to([x * 12.7 / 13 for x in (3, -4, 12)])
    assert recorded(proof.before(unclipped)) == close_to([x * 0.9**3 for x in (3, -4, 12)])


def test_changed_code_has_no_recording():
    run = proof.before(RULE_EXAMPLES[0])
    with pytest.raises(CannotRun, match="make record"):
        run._replace(code=run.code + "\n").recorded_output()


@each([rule.examples[0] for rule in rules().values() if rule.examples][::4] + proof.scripts()[::6])
def test_the_recording_is_what_3_3_does_now(example):
    if not oracles.launcher("3.3.1").exists():
        pytest.skip("Paddle 3.3.1 is not installed")
    run = proof.afters(example)[-1]
    assert proof.numbers(run.output()) == close_to(recorded(run))


def test_the_code_reports_only_messages_of_the_catalog():
    code = "".join(p.read_text("utf-8") for p in Path(paddle_migrate.__path__[0]).rglob("*.py"))
    named = re.findall(rf'"({"|".join(rules())})\.([a-z-]+)"', code)
    assert len(named) > 50
    assert [(rule, key) for rule, key in named if key not in rules()[rule].messages] == []


@pytest.mark.parametrize("rule", rules().values(), ids=rules())
def test_both_languages_name_the_same_code(rule):
    for text in (rule.title, rule.why, *(message.text for message in rule.messages.values())):
        english, chinese = (set(re.findall(r"\{\w+\}", text[key])) for key in ("en", "zh"))
        assert english == chinese
        assert text["en"].count("`") % 2 == text["zh"].count("`") % 2 == 0
