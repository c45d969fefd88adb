from paddle_conform.cli import main
from paddle_ref._clipping import formulas


def test_a_wrong_reference_exits_1_and_shows_the_case(monkeypatch, capsys):
    monkeypatch.setattr(formulas, "clip_by_global_norm_", formulas.clip_by_norm_)
    assert main(["run"]) == 1
    printed = capsys.readouterr().out
    assert "FAILED global-norm.joint-scale/two-tensors@2.0" in printed
    assert "paddle.nn.ClipGradByGlobalNorm(1) with grads=[[3], [4]]" in printed
    assert "expected: grads=[[0.6], [0.8]]" in printed
    assert "actual:   grads=[[1], [1]]" in printed
