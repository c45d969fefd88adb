"""How compare pairs weights and judges two runs, on runs that are written out here."""

import dataclasses
import json
import math
import string
from types import SimpleNamespace

import numpy as np
import pytest

from paddle_migrate.compare import messages, plot, report
from paddle_migrate.compare.inquiry import Inquiry
from paddle_migrate.compare.pairing import pair
from paddle_migrate.compare.probe import arrays
from paddle_migrate.compare.probe.schedules import AHEAD
from paddle_migrate.compare.records import (
    Gradient,
    Notice,
    Pace,
    Run,
    Schedule,
    Script,
    Start,
    Step,
    Update,
    Weight,
)
from paddle_migrate.compare.verdict import Judge


def step(loss=1.0, update=(3, 4), raw=5.0, applied=1.0, rounding=0.0, inputs=(), **gradient):
    updates = {0: Update(math.hypot(*update), update, rounding)} if update else {}
    fed = [(array, ()) for array in inputs]
    return Step(loss, {0: Gradient(raw, raw, applied, **gradient)}, updates, inputs=fed)


def run(side, steps=(), weights=("w",), notices=(), **facts):
    """A weight is a name, then perhaps a path."""
    described = {
        index: Weight(index, name, index, True, [2], path=path or None, **facts)
        for index, (name, _, path) in enumerate(weight.partition(" ") for weight in weights)
    }
    noticed = {key: Notice(number) for key, number in dict(notices).items()}
    return Run(Script(side, f"{side}.py", ()), list(steps), described, noticed)


def judged(old, new, controls=(), ignored=()):
    return Judge(1e-3, len(old.steps), ignored)(old, new, pair(old, new), controls)


def compared(old_steps, new_steps, control=None, **new):
    controls = [run("old", control)] if control else []
    return judged(run("old", old_steps), run("new", new_steps, **new), controls)


def outcome(old_steps, new_steps, **new):
    found = compared(old_steps, new_steps, **new)
    return found.verdict, found.step, [reason.id for reason in found.reasons]


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (step(loss=1.0005, update=(3, 4.002)), ("agree", None, [])),
        (step(update=(3, 4.1), rounding=0.2), ("agree", None, [])),
        (step(loss=1.002), ("part", 2, ["loss"])),
        (step(update=(4, 3)), ("part", 2, ["update", "optimizer"])),
        (step(update=()), ("part", 2, ["update", "optimizer"])),
        (step(applied=5.0), ("part", 2, ["clip"])),
        (step(loss=math.nan), ("part", 2, ["loss"])),
        (step(update=(math.inf, 0), raw=math.inf), ("part", 2, ["blows-up"])),
    ],
)
def test_the_first_step_that_differs(second, expected):
    assert outcome([step()] * 3, [step(), second, step()]) == expected


def test_a_run_that_ends_early_differs():
    found = compared([step()] * 3, [step()])
    assert (found.verdict, found.step) == ("part", 2)
    assert "The new script ended after 1 step(s)" in report.as_text(found, "en")


@pytest.mark.parametrize(
    ("new", "control", "verdict", "said"),
    [
        (5.05, 5.03, "agree", "rounding"),
        (5.5, 5.03, "part", "gradient"),
        (9.0, 8.0, "meaningless", "unstable"),
    ],
)
def test_a_control_run_tells_rounding_from_a_difference(new, control, verdict, said):
    old, new, control = ([step(raw=raw, is_copied=True)] for raw in (5.0, new, control))
    assert compared(old, new).may_be_rounding
    found = compared(old, new, control)
    assert found.verdict == verdict
    assert said in [message.id for message in (*found.reasons, *found.notes)]


@pytest.mark.parametrize(
    ("raws", "verdict", "lengths"),
    [
        ((5.0, 5.0, 5.0), "agree", []),
        ((5.5, 5.0, 5.0), "part", [3, 1]),
        ((5.05, 5.0, 5.0), "agree", [3, 1]),
        ((5.05, 5.0, 5.05), "agree", [3, 1, 3]),
    ],
)
def test_control_runs_are_no_longer_than_the_question_needs(raws, verdict, lengths):
    """Only a change of the weights in the second direction moves the gradient here."""
    asked = []

    def control(old, shake, steps):
        asked.append(steps)
        found = run("old", [step(raw=5.0 if shake > 0 else 5.03)] * steps)
        found.count = steps
        return found

    old, new = run("old", [step()] * 3), run("new", [step(raw=raw) for raw in raws])
    runner = SimpleNamespace(control=control, settings=SimpleNamespace(steps=3))
    judge = Judge(1e-3, 3)
    found = Inquiry(runner, judge, old)._controlled(judged(old, new), judge)
    assert (found.verdict, asked) == (verdict, lengths)


def test_a_small_weight_cannot_hide_behind_a_large_one():
    def steps(small):
        updates = {0: Update(5e4, (3e4, 4e4), 0), 1: Update(1, (small, 0), 0)}
        return [Step(1, {0: Gradient(5, 5, 5), 1: Gradient(1, 1, 1)}, updates)]

    found = judged(*(run("old", steps(small), ("w", "bias")) for small in (1, -1)))
    assert (found.verdict, found.reasons[0].message.fields["name"]) == ("part", "bias")


def test_nan_on_both_sides_is_no_agreement_and_still_valid_json():
    steps = [step(), step(math.nan, (math.nan, 0), math.nan, math.nan)]
    assert outcome(steps, steps) == ("meaningless", 2, ["not-finite"])
    result = json.loads(report.as_json(compared(steps, steps), "en"), parse_constant=pytest.fail)
    assert result["steps"][1]["new"]["loss"] == "nan"
    assert result["steps"][1]["new"]["clip_bit"] is None
    assert math.isnan(plot.draw(compared(steps, steps)).axes[0].lines[0].get_ydata()[1])


def test_runs_that_change_no_weight_prove_nothing():
    assert outcome([step(update=())], [step(update=())]) == ("meaningless", 1, ["no-update"])


def test_dropout_excuses_only_what_it_can_explain():
    on = {"notices": {("dropout", "dropout"): 1}}
    assert outcome([step()], [step(update=(4, 3), raw=6)], **on)[0] == "meaningless"
    assert outcome([step()], [step(update=(15, 20), applied=5)], **on)[0] == "part"
    assert outcome([step()], [step()], **on)[0] == "agree"
    assert outcome([step()], [step(loss=2)], notices={("dropout", "dropout"): 2})[0] == "part"


def test_other_data_is_told_from_more_data():
    x, shuffled = (arrays.fingerprint(np.array(values)) for values in ([1, 2, 3], [3, 1, 2]))
    old = [step(inputs=[x])]
    assert outcome(old, [step(loss=2, inputs=[shuffled])]) == ("meaningless", 1, ["data"])
    assert outcome(old, [step(loss=2, inputs=[x, shuffled])]) == ("part", 1, ["loss"])


def test_a_weight_without_a_partner_is_named():
    found = compared([step()], [step(loss=2)], weights=("w", "extra"), used=0)
    assert found.verdict == "meaningless"
    assert "extra [2]" in found.reasons[0].message.text("en")


def test_a_gradient_that_is_only_rounding_is_not_blamed_on_the_migration():
    def noisy(sign):
        updates = {0: Update(5, (3, 4), 0), 1: Update(1, (sign, 0), 0)}
        return [Step(1, {0: Gradient(5, 5, 5), 1: Gradient(1e-8, 1e-8, 1e-8)}, updates)]

    found = judged(run("old", noisy(1), ("w", "bias")), run("new", noisy(-1), ("w", "bias")))
    assert (found.verdict, found.notes[-1]) == ("agree", ("noise", {"names": "bias [2]"}))


def start(values, loaded=None):
    values = np.array(values)
    return Start(*arrays.summary(values), **arrays.distribution(values), loaded=loaded)


DRAW = np.random.RandomState(0)
SQUARE = DRAW.normal(size=(8, 8))


@pytest.mark.parametrize(
    ("old", "new", "reasons"),
    [
        (start(np.zeros(3)), start(np.zeros(3)), []),
        (start(np.zeros(3)), start(DRAW.normal(size=3) * 1e-3), ["initializer"]),
        (start(np.ones(3)), start(np.full(3, 0.9)), ["initializer"]),
        (start(DRAW.normal(size=900)), start(DRAW.normal(size=900) * 1.4), ["initializer"]),
        (start(DRAW.normal(size=4000)), start(DRAW.uniform(-1.73, 1.73, 4000)), ["initializer"]),
        (start(SQUARE, ["a.py:1"]), start(DRAW.normal(size=(8, 8))), ["not-loaded"]),
        (start(SQUARE, ["a.py:1"]), start(SQUARE), []),
        (start(SQUARE, ["a.py:1"]), start(SQUARE.T, ["b.py:1"]), ["rearranged"]),
        (start(SQUARE, ["a.py:1"]), start(SQUARE * 1.01, ["b.py:1"]), ["other-checkpoint"]),
    ],
)
def test_starting_weights_are_compared_before_they_are_copied(old, new, reasons):
    runs = run("old", [step()], start=old), run("new", [step()], start=new)
    assert [reason.id for reason in judged(*runs).reasons] == reasons
    assert judged(*runs, ignored=["start"]).verdict == "agree"


@pytest.mark.parametrize("size", [1, 2, 3, 12, 16, 30, 200])
@pytest.mark.parametrize("law", ["normal", "uniform"])
def test_two_draws_of_one_initializer_are_alike(size, law):
    draw = getattr(np.random.RandomState(size), law)
    for _ in range(300):
        runs = (run(side, [step()], start=start(draw(size=size))) for side in ("old", "new"))
        assert judged(*runs).verdict == "agree"


def decayed(decay, update):
    settings = {"rule": "adam", "decoupled": decay, "factor": 1.0, "at": ()}
    only = dataclasses.replace(step(update=update, settings=settings), pace=Pace(0, 0.1, None))
    found = run("old", [only], start=start([3.0, 4.0]))
    found.schedules[0] = Schedule(None, (), False, False)
    return found


def test_decay_that_a_script_applies_by_hand_is_no_difference():
    """A rate of 0.1 and a decay of 0.005 move the weight (3, 4) by (0.0015, 0.002)."""
    with_decay = decayed(0.005, (3.0015, 4.002))
    assert [r.id for r in judged(with_decay, decayed(0.0, (3, 4))).reasons] == ["setting"]
    assert judged(with_decay, decayed(0.0, (3.0015, 4.002))).verdict == "agree"


def test_l2_decay_that_a_script_adds_to_its_gradients_is_no_clip():
    """The gradient (3, 4), plus a tenth of the weight (6, 8), has the norm 6."""

    def adam(decay, applied):
        settings = {"rule": "adam", "l2": decay, "at": ()}
        return [step(applied=applied, settings=settings, with_weight=(applied * 10, 100))]

    assert outcome(adam(0.1, 5.0), adam(0.0, 6.0)) == ("agree", None, [])
    assert outcome(adam(0.1, 5.0), adam(0.0, 5.5)) == ("part", 1, ["clip", "setting"])


def scheduled(rate, each_step=1, advanced=False, by_hand=False):
    """`rate` maps the number of advances to the rate, or is None for a fixed one."""
    positions = [number * each_step for number in range(3)]
    paces = [Pace(0, rate(at), at) if rate else Pace(0, 0.1, None) for at in positions]
    found = run("old", [dataclasses.replace(step(), pace=pace) for pace in paces])
    found.schedules[0] = Schedule(rate and [(n, rate(n)) for n in AHEAD], (), advanced, by_hand)
    return found


def drop_at(boundary, to=0.01):
    return lambda ahead: 0.1 if ahead < boundary else to


def cosine(length, stays=False):
    return lambda n: 0.05 + 0.05 * math.cos(math.pi * (min(n, length) if stays else n) / length)


BY_EPOCH = {"each_step": 0, "advanced": ["a.py:9"]}


@pytest.mark.parametrize(
    ("old", "new", "verdict", "said"),
    [
        (scheduled(drop_at(100)), scheduled(drop_at(100), 0), "part", "schedule-stuck"),
        (scheduled(drop_at(9), **BY_EPOCH), scheduled(drop_at(9), 0), "part", "schedule-stuck"),
        (
            scheduled(drop_at(9), **BY_EPOCH),
            scheduled(drop_at(9), 0, None),
            "agree",
            "schedule-unsure",
        ),
        (scheduled(drop_at(100)), scheduled(None), "part", "schedule-missing"),
        (scheduled(drop_at(100)), scheduled(None, by_hand=True), "agree", "schedule-unknown"),
        (scheduled(drop_at(60000)), scheduled(drop_at(80000)), "part", "schedule-rates"),
        (scheduled(drop_at(100)), scheduled(drop_at(100, 0.02)), "part", "schedule-rates"),
        (scheduled(drop_at(100)), scheduled(drop_at(100), **BY_EPOCH), "part", "schedule-pace"),
        (scheduled(drop_at(900)), scheduled(drop_at(9), **BY_EPOCH), "agree", "schedule-units"),
        (
            scheduled(cosine(9000)),
            scheduled(cosine(9), **BY_EPOCH),
            "meaningless",
            "schedule-units",
        ),
        (scheduled(cosine(500)), scheduled(cosine(500, stays=True)), "agree", "no-evaluation"),
    ],
)
def test_schedules_are_compared_beyond_the_steps_that_ran(old, new, verdict, said):
    found = judged(old, new)
    assert (found.verdict, (found.reasons or found.notes)[0].id) == (verdict, said)


@pytest.mark.parametrize(
    ("raw", "notices", "clip", "note"),
    [
        (1.0, {("clip applied", "ClipGradByNorm"): 1}, "idle", "never-bit"),
        (1.0, {("clip made", "ClipGradByNorm"): 1}, "dead", "no-clip"),
        (None, {("clip applied", "ClipGradByNorm"): 1}, "unknown", "never-bit"),
    ],
)
def test_agreement_in_which_nothing_was_clipped_proves_little(raw, notices, clip, note):
    found = compared([step(raw=raw)], [step(raw=raw)], notices=notices)
    assert (found.verdict, found.new.clip, found.notes[-1].id) == ("agree", clip, note)
    assert " little about " in report.as_text(found, "en")


@pytest.mark.parametrize(
    ("old", "new", "pairs", "by_order"),
    [
        (["a", "b"], ["b", "a"], {0: 1, 1: 0}, 0),
        (
            ["FC_0.w_0 N.a._w", "FC_1.w_0 N.b._w"],
            ["linear_0.w_0 N.b.weight", "linear_1.w_0 N.a.weight"],
            {0: 1, 1: 0},
            0,
        ),
        # An activation became a layer of the Sequential, so N.1 is another layer now.
        (
            ["x_0.w_0 N.0.weight", "x_1.w_0 N.1.weight"],
            ["y_0.w_0 N.1.weight", "y_1.w_0 N.3.weight"],
            {0: 0, 1: 1},
            2,
        ),
        (["fc_0.b_0", "batch_norm_0.b_0"], ["batch_norm2d_0.b_0", "linear_0.b_0"], {0: 1, 1: 0}, 0),
        (["fc_0.w_0", "fc_1.w_0"], ["linear_0.w_0"], {}, 0),
    ],
)
def test_pairing(old, new, pairs, by_order):
    found = pair(run("old", weights=old), run("new", weights=new))
    assert (found.pairs, found.by_order) == (pairs, by_order)
    assert len(found.old_left) == len(old) - len(pairs)


def test_a_sketch_keeps_the_distance_of_large_arrays():
    a = np.random.default_rng(0).normal(size=600_000).astype("float32")
    b = a.copy()
    b[300_000:] += 0.01
    distance = np.linalg.norm(np.subtract(arrays.summary(a)[1], arrays.summary(b)[1]))
    assert distance == pytest.approx(0.01 * math.sqrt(300_000), rel=0.25)


def test_repeated_rows_of_a_sparse_gradient_add_up():
    assert arrays.dense(np.array([[1.5], [4], [1.5]]), [0, 2, 0], 3).tolist() == [[3], [0], [4]]


def test_both_languages_fill_in_the_same_fields():
    for texts in messages.TEXTS.values():
        en, zh = ({part[1] for part in string.Formatter().parse(t) if part[1]} for t in texts)
        assert en == zh, texts
