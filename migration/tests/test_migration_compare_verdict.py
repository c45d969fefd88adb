"""How compare pairs weights and judges two runs, on runs that are written out here."""

import json
import math
import string

import numpy as np
import pytest

from paddle_migrate.compare import messages, plot, report
from paddle_migrate.compare.pairing import pair
from paddle_migrate.compare.probe import arrays
from paddle_migrate.compare.runs import Gradient, Run, Script, Step, Update, Weight
from paddle_migrate.compare.verdict import judge


def step(loss=1.0, update=(3, 4), raw=5.0, applied=1.0, rounding=0.0, inputs=()):
    updates = {0: Update(math.hypot(*update), update, rounding)} if update else {}
    return Step("dygraph", loss, [Gradient(0, raw, applied)], updates, {}, inputs)


def run(side, steps=(), weights=("w",), notices=None):
    """A weight is a name, then perhaps a path."""
    described = {
        index: Weight(index, name, index, True, [2], path=path or None)
        for index, (name, _, path) in enumerate(weight.partition(" ") for weight in weights)
    }
    return Run(Script(side, f"{side}.py", ()), "3.3.1", described, list(steps), notices or {})


def compared(old_steps, new_steps, **new):
    old, new = run("old", old_steps), run("new", new_steps, **new)
    return judge(old, new, pair(old, new), 1e-3, len(old_steps))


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


def test_a_run_that_ends_early_parts():
    found = compared([step()] * 3, [step()])
    assert (found.verdict, found.step) == ("part", 2)
    assert "The new script ended after 1 step(s)" in report.as_text(found, "en")


def test_a_gap_that_creeps_is_told_from_one_that_jumps():
    new = [step(update=(3, 4.004)), step(update=(3, 4.01))]
    assert outcome([step()] * 2, new)[2][-1] == "drift"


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
    found = compared([step()], [step(loss=2)], weights=("w", "extra"))
    assert found.verdict == "meaningless"
    assert "extra [2]" in found.reasons[0].text("en")


def test_a_gradient_that_is_only_rounding_is_not_blamed_on_the_migration():
    def noisy(sign):
        updates = {0: Update(5, (3, 4), 0), 1: Update(1, (sign, 0), 0)}
        return [Step("static", 1, [Gradient(0, 5, 5), Gradient(1, 1e-8, 1e-8)], updates, {}, ())]

    old, new = run("old", noisy(1), ("w", "bias")), run("new", noisy(-1), ("w", "bias"))
    found = judge(old, new, pair(old, new), 1e-3, 1)
    assert (found.verdict, found.reasons) == ("meaningless", [("noise", {"names": "bias [2]"})])


@pytest.mark.parametrize(
    ("raw", "notices", "clip", "note"),
    [
        (1.0, {("clip applied", "ClipGradByNorm"): 1}, "idle", "never-bit"),
        (1.0, {("clip made", "ClipGradByNorm"): 1}, "dead", "no-clip"),
        (None, {("clip applied", "ClipGradByNorm"): 1}, "unknown", "never-bit"),
    ],
)
def test_agreement_without_a_bite_proves_little(raw, notices, clip, note):
    found = compared([step(raw=raw)], [step(raw=raw)], notices=notices)
    assert (found.verdict, found.new.clip, [n.id for n in found.notes]) == ("agree", clip, [note])
    assert "proves little" in report.as_text(found, "en")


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
    distance = np.linalg.norm(np.subtract(arrays.sketch(a), arrays.sketch(b)))
    assert distance == pytest.approx(0.01 * math.sqrt(300_000), rel=0.25)


def test_repeated_rows_of_a_sparse_gradient_add_up():
    assert arrays.norm_of_rows(np.array([[1.5], [4], [1.5]]), [0, 2, 0]) == 5


def test_both_languages_fill_in_the_same_fields():
    for texts in messages._TEXTS.values():
        en, zh = ({part[1] for part in string.Formatter().parse(t) if part[1]} for t in texts)
        assert en == zh, texts
