"""Where plain PyTorch, through the example adapter, departs from the clauses."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..model import PYTORCH, Clause, Expectation, Kind, Note, Raises, Returns, Text
from . import batch_norm
from .building import NAN

_USE_CLIPS = Text(
    "For Paddle's numbers, use `paddle_ref.clip_grads_`.",
    "要得到与 Paddle 相同的数值，请使用 `paddle_ref.clip_grads_`。",
)
_USE_LAYERS = Text(
    "For Paddle's numbers, use the layers of `paddle_ref.nn`.",
    "要得到与 Paddle 相同的数值，请使用 `paddle_ref.nn` 中的层。",
)
_ADDS_EPSILON = Text(
    "`clip_grad_norm_` adds 1e-6 to the norm.", "`clip_grad_norm_` 会给范数加上 1e-6。"
)
_UNBIASED = Text(
    "The running variance is unbiased: the batch's counts n/(n-1) times as much.",
    "全局方差使用无偏估计，即 batch 的方差乘以 n/(n-1)。",
)
_CHECK = Text("Check the threshold yourself.", "请自行检查阈值。")


def _note(kind: Kind, instead: Mapping[str, Expectation], text: Text, advice: Text) -> Note:
    return Note((PYTORCH,), kind, instead, text, advice)


def _grads(*values: float) -> Returns:
    return Returns(grads=[list(values)])


def _with_unbiased_variance() -> dict[str, Expectation]:
    instead: dict[str, Expectation] = {}
    for case in batch_norm.CLAUSES[0].cases:
        if case.name.endswith("@2.0") and isinstance(case.expect, Returns):
            count = np.size(case.request["batches"]) / 2
            variance = 0.9 + (np.array(case.expect.values["variance"]) - 0.9) * count / (count - 1)
            instead[case.name] = Returns(**case.expect.values | {"variance": variance.tolist()})
    return instead


_NOTES = {
    "value.argument-order": [
        _note(
            Kind.SILENT,
            {"swapped@2.0": _grads(-1, -1, -1)},
            Text(
                "With swapped bounds, `clamp_` fills the gradient with `max`.",
                "上下界写反时，`clamp_` 会把梯度全部填成 `max`。",
            ),
            _CHECK,
        )
    ],
    "norm.no-epsilon": [
        _note(
            Kind.SILENT,
            {"*-small@2.0": _grads(3e-16 / 1.05e-6, 4e-16 / 1.05e-6)},
            _ADDS_EPSILON,
            _USE_CLIPS,
        )
    ],
    "global-norm.non-finite": [
        _note(
            Kind.SILENT,
            {"nan@2.0": Returns(grads=[[NAN, NAN], [NAN, NAN]])},
            Text("One NaN makes every gradient NaN.", "一个 NaN 会使所有梯度都变成 NaN。"),
            Text("Pass `error_if_nonfinite=True`.", "请传入 `error_if_nonfinite=True`。"),
        )
    ],
    "threshold.nonsense": [
        _note(
            Kind.SILENT,
            {
                "*-zero@2.0": _grads(0, 0),
                "*-nan@2.0": _grads(NAN, NAN),
                "value-negative@2.0": _grads(-1, -1),
                "bounds-reversed@2.0": _grads(-1, -1),
                "*-negative@2.0": _grads(-0.6, -0.8),
            },
            Text(
                "Nothing is refused. The gradients are filled with the bound, zeroed, reversed or made NaN.",
                "不做任何检查，梯度会被填成边界值、清零、反向或变成 NaN。",
            ),
            _CHECK,
        )
    ],
    "dtype.float64": [
        _note(
            Kind.SILENT,
            dict.fromkeys(("norm@2.0", "global@2.0"), _grads(3 / 5.000001, 4 / 5.000001)),
            _ADDS_EPSILON,
            _USE_CLIPS,
        )
    ],
    "tensor.extreme-magnitudes": [
        _note(
            Kind.SILENT,
            {"*-huge@2.0": _grads(0, 0), "*-tiny@2.0": _grads(3e-44, 4e-44)},
            Text(
                "A huge gradient becomes 0. A tiny one is scaled by the limit over 1e-6, to almost nothing.",
                "极大的梯度变为 0；极小的梯度被乘以“阈值 / 1e-6”，几乎消失。",
            ),
            _USE_CLIPS,
        )
    ],
    "batch-norm.normalize": [
        _note(
            Kind.SILENT,
            _with_unbiased_variance(),
            Text(
                "Outputs and gradients agree, but the running variance is unbiased.",
                "输出和梯度一致，但全局方差使用无偏估计。",
            ),
            _USE_LAYERS,
        )
    ],
    "batch-norm.running-statistics": [
        _note(
            Kind.SILENT,
            {
                "default@2.0": Returns(mean=[0.2], variance=[1.7]),
                "momentum@2.0": Returns(mean=[1.5], variance=[6.25]),
                "two-batches@2.0": Returns(mean=[0.38], variance=[1.73]),
            },
            Text(
                "Given 1 minus Paddle's momentum, the running mean agrees. The running variance is unbiased: 1.7, not 1.3.",
                "把 momentum 设为 1 减去 Paddle 的动量后，全局均值一致；但全局方差使用无偏估计，得到 1.7 而不是 1.3。",
            ),
            _USE_LAYERS,
        )
    ],
    "batch-norm.lone-value": [
        _note(
            Kind.API,
            {"*@2.0": Raises(type="ValueError")},
            Text("It raises `ValueError`.", "抛出 `ValueError`。"),
            Text(
                "Drop the last batch if it has one sample.",
                "最后一个 batch 只有一个样本时，请将其丢弃。",
            ),
        )
    ],
    "batch-norm.epsilon": [
        _note(
            Kind.API,
            {"zero@2.0": Raises(type="ValueError")},
            Text("In training, an `eps` of 0 raises.", "训练时 `eps` 为 0 会报错。"),
            Text("Use a small positive one.", "请使用很小的正数。"),
        ),
        _note(
            Kind.SILENT,
            {
                "small-variance@2.0": Returns(y=[[-0.75], [0.75]], variance=[0.90018]),
                "large@2.0": Returns(variance=[1.7]),
            },
            _UNBIASED,
            _USE_LAYERS,
        ),
    ],
}


def with_pytorch_notes(clause: Clause) -> Clause:
    return replace(clause, notes=(*clause.notes, *_NOTES.get(clause.id, ())))
