import pytest

from paddle_conform.fuzzing.campaign import Duel, campaign
from paddle_conform.fuzzing.trials import draw
from paddle_conform.model import Identity
from paddle_conform.targets.reference import ReferenceTarget


class Spoilt(ReferenceTarget):
    def __init__(self, spoil):
        super().__init__()
        self._spoil = spoil

    def outcome(self, case):
        outcome = super().outcome(case)
        self._spoil(case.request, outcome["values"])
        return outcome


def test_a_seed_fixes_the_trials():
    def digests(seed):
        return [draw(seed, number).case("2.0.0").digest for number in range(50)]

    assert digests(1) == digests(1)
    assert len({*digests(1), *digests(2)}) > 95


def test_the_generations_of_the_reference_agree():
    class Legacy(ReferenceTarget):
        identity = Identity("legacy", "1.7.2", exact=False)

    duel = Duel((Legacy(), ReferenceTarget()))
    clips = [t for n in range(200) if (t := draw(0, n)).case("").request["kind"] == "clip"]
    assert "GradClipBy" in str(clips[0].case("1.7.2").request)
    assert not any(map(duel.disagree, clips))


def drops_third_gradient(request, values):
    if sum(grad is not None for grad in values.get("grads", ())) >= 3:
        values["grads"].pop()


def forgets_the_mean(request, values):
    if request["kind"] == "batch_norm":
        values["mean"] = request["state"]["mean"]


@pytest.mark.parametrize(
    ("spoil", "small"),
    [
        (drops_third_gradient, "(1) with grads=[[1], [1], [1]]"),
        (forgets_the_mean, "BatchNorm1D(1,"),
    ],
)
def test_a_planted_fault_is_found_and_made_small(spoil, small, capsys):
    assert campaign(Duel((Spoilt(spoil), ReferenceTarget())), seed=0, cases=25) == 1
    printed = capsys.readouterr().out
    assert printed.startswith("NEW: trial")
    assert small in printed
