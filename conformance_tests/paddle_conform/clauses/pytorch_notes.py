"""Where plain PyTorch, through the example adapter, departs from the clauses."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..model import PYTORCH, Clause, Expectation, Gist, Kind, Note, Raises, Returns, Text
from . import batch_norm, conversion, sync_batch_norm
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
    "The running variance is unbiased: the variance of a batch of n values is multiplied by n/(n-1).",
    "全局方差使用无偏估计，即 batch 的方差乘以 n/(n-1)。",
)
_EPSILON_GIST = Gist(
    ("The divisor in clipping by a norm", "the norm plus 1e-6", "the norm itself"),
    ("按范数裁剪时的除数", "是范数加上 1e-6", "就是范数本身"),
)
_VARIANCE_GIST = Gist(
    ("The running variance", "unbiased", "biased"), ("全局方差", "是无偏估计", "是有偏估计")
)
_CHECK = Text("Check the threshold yourself.", "请自行检查阈值。")


def _note(
    kind: Kind, instead: Mapping[str, Expectation], gist: Gist, text: Text, advice: Text
) -> Note:
    return Note(PYTORCH, kind, instead, gist, text, advice)


def _eps_first(instead: Mapping[str, Expectation]) -> Note:
    return _note(
        Kind.SILENT,
        instead,
        Gist(
            (
                "A layer's second and third arguments",
                "`eps`, then `momentum`",
                "`momentum`, then `epsilon`",
            ),
            (
                "层的第二、三个参数",
                "依次是 `eps` 和 `momentum`",
                "依次是 `momentum` 和 `epsilon`",
            ),
        ),
        Text("`eps` comes before `momentum`.", "`eps` 在 `momentum` 之前。"),
        Text(
            "Pass both by keyword, with 1 minus Paddle's momentum.",
            "请用关键字传入，momentum 取 1 减去 Paddle 的动量。",
        ),
    )


def _grads(*values: float) -> Returns:
    return Returns(grads=[list(values)])


def _with_unbiased_variance(clause: Clause) -> dict[str, Expectation]:
    instead: dict[str, Expectation] = {}
    for case in clause.cases:
        if "dy" in case.request and "@1.x" not in case.name and isinstance(case.expect, Returns):
            count = np.size(case.request["batches"]) / 2
            variance = 0.9 + (np.array(case.expect.values["variance"]) - 0.9) * count / (count - 1)
            instead[case.name] = Returns(**case.expect.values | {"variance": variance.tolist()})
    return instead


_KEYS_NOTE = _note(
    Kind.API,
    {
        "default*": Returns(
            keys=["weight", "bias", "running_mean", "running_var", "num_batches_tracked"]
        )
    },
    Gist(
        (
            "The keys of the statistics",
            "`running_mean`, `running_var` and a counter",
            "`_mean` and `_variance`",
        ),
        (
            "统计量的键名",
            "是 `running_mean`、`running_var`，另有计数器",
            "是 `_mean` 和 `_variance`",
        ),
    ),
    Text(
        "The statistics are `running_mean` and `running_var`, and there is a batch counter.",
        "统计量名为 `running_mean` 和 `running_var`，另有一个 batch 计数器。",
    ),
    Text("Rename the keys when you move a checkpoint.", "迁移 checkpoint 时请重命名这些键。"),
)
_NO_AFFINE_NOTE = _note(
    Kind.API,
    {"no-affine": Returns(weight=None, bias=None)},
    Gist(
        (
            "A weight and bias that are switched off",
            "`None`",
            "frozen, but still in `state_dict()`",
        ),
        ("被关闭的权重和偏置", "是 `None`", "被冻结但仍在 state_dict 中"),
    ),
    Text(
        "With `affine=False`, the weight and the bias are `None`.",
        "`affine=False` 时，权重和偏置是 `None`。",
    ),
    Text("Drop their keys when you move a checkpoint.", "迁移 checkpoint 时请去掉这两个键。"),
)
_NOTES = {
    "value.argument-order": [
        _note(
            Kind.SILENT,
            {"swapped@2.0": _grads(-1, -1, -1)},
            Gist(
                ("Swapped bounds", "every element set to `max`", "an error"),
                ("上下界写反", "把梯度填成 `max`", "会报错"),
            ),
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
            _EPSILON_GIST,
            _ADDS_EPSILON,
            _USE_CLIPS,
        )
    ],
    "global-norm.non-finite": [
        _note(
            Kind.SILENT,
            {"nan@2.0": Returns(grads=[[NAN, NAN], [NAN, NAN]])},
            Gist(
                ("The other gradients, when one holds a NaN", "all NaN", "left unclipped"),
                ("某个梯度含 NaN 时，其余梯度", "全部变为 NaN", "不被裁剪"),
            ),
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
            Gist(
                ("An invalid threshold", "accepted", "rejected by the constructor"),
                ("不合法的阈值", "不做检查", "在构造时报错"),
            ),
            Text(
                "No threshold is rejected. Depending on its value, the gradients are set to the bound, set to 0, reversed or made NaN.",
                "不做任何检查，梯度会被填成边界值、清零、反向或变成 NaN。",
            ),
            _CHECK,
        )
    ],
    "dtype.float64": [
        _note(
            Kind.SILENT,
            dict.fromkeys(("norm@2.0", "global@2.0"), _grads(3 / 5.000001, 4 / 5.000001)),
            _EPSILON_GIST,
            _ADDS_EPSILON,
            _USE_CLIPS,
        )
    ],
    "tensor.extreme-magnitudes": [
        _note(
            Kind.SILENT,
            {"*-huge@2.0": _grads(0, 0), "*-tiny@2.0": _grads(3e-44, 4e-44)},
            Gist(
                (
                    "A huge or tiny gradient clipped by a norm",
                    "0, or nearly",
                    "scaled to the limit",
                ),
                ("按范数裁剪极大或极小的梯度", "得到 0 或几乎为 0", "缩放到阈值"),
            ),
            Text(
                "A huge gradient becomes 0. A tiny one is multiplied by the limit divided by 1e-6, which leaves almost nothing.",
                "极大的梯度变为 0；极小的梯度被乘以“阈值 / 1e-6”，几乎消失。",
            ),
            _USE_CLIPS,
        )
    ],
    "batch-norm.normalize": [
        _note(
            Kind.SILENT,
            _with_unbiased_variance(batch_norm.CLAUSES[0]),
            _VARIANCE_GIST,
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
            _VARIANCE_GIST,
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
            Gist(
                ("One value per channel in training", "an error", "passed through"),
                ("训练时每个通道只有一个值", "会报错", "原样输出"),
            ),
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
            Gist(
                ("An epsilon of 0", "an error", "accepted"), ("epsilon 为 0", "会报错", "可以使用")
            ),
            Text("In training, an `eps` of 0 raises an error.", "训练时 `eps` 为 0 会报错。"),
            Text("Use a small positive one.", "请使用很小的正数。"),
        ),
        _note(
            Kind.SILENT,
            {
                "small-variance@2.0": Returns(y=[[-0.75], [0.75]], variance=[0.90018]),
                "large@2.0": Returns(variance=[1.7]),
            },
            _VARIANCE_GIST,
            _UNBIASED,
            _USE_LAYERS,
        ),
    ],
    "optimizer.grad-untouched": [
        _note(
            Kind.SILENT,
            {
                "after-step@2.0": Returns(grads_after=[[0.6], [0.8]]),
                "after-*@2.0": Returns(grads_after=[[1], [1]]),
                "accumulated@2.0": Returns(grads_accumulated=[[3.6], [4.8]]),
            },
            Gist(
                ("`.grad` after a step", "clipped", "unclipped"),
                ("更新之后的 `.grad`", "是裁剪后的值", "是裁剪前的值"),
            ),
            Text("Every clipping function overwrites `.grad`.", "所有裁剪函数都会改写 `.grad`。"),
            Text("Log gradients before you clip.", "请在裁剪之前记录梯度。"),
        )
    ],
    "optimizer.parameter-groups": [
        _note(
            Kind.SILENT,
            {
                "adam*": Returns(weights=[[-0.6 / 1.6], [-0.8 / 1.8]]),
                "[sm]*": Returns(weights=[[-0.6], [-0.8]]),
            },
            Gist(
                (
                    "The global norm with parameter groups",
                    "one for the whole model",
                    "one for each group",
                ),
                ("有参数组时的全局范数", "对整个模型计算", "按组分别计算"),
            ),
            Text(
                "`clip_grad_norm_(model.parameters(), limit)` takes one norm over all groups.",
                "`clip_grad_norm_(model.parameters(), limit)` 对所有参数组只计算一个范数。",
            ),
            Text(
                "Call it once for each group, or use `paddle_ref.attach_grad_clip`.",
                "请对每个参数组分别调用，或使用 `paddle_ref.attach_grad_clip`。",
            ),
        )
    ],
    "tensor.sparse": [
        _note(
            Kind.API,
            {"*@2.0": Raises()},
            Gist(("A sparse gradient", "an error", "clipped"), ("稀疏梯度", "会报错", "可以裁剪")),
            Text(
                "The clipping functions raise an error for a sparse gradient.",
                "裁剪函数遇到稀疏梯度会报错。",
            ),
            _USE_CLIPS,
        )
    ],
    "batch-norm.state": [_KEYS_NOTE],
    "batch-norm.statistics-are-parameters": [
        _note(
            Kind.API,
            {"count@2.0": Returns(parameter_count=2)},
            Gist(
                ("The running statistics", "buffers", "parameters"),
                ("全局均值和方差", "是 buffer", "是参数"),
            ),
            Text("`parameters()` lists two tensors.", "`parameters()` 只返回两个 Tensor。"),
            Text("Find the statistics in `buffers()`.", "统计量请从 `buffers()` 获取。"),
        )
    ],
    "sync-batch-norm.one-process": [
        _note(
            Kind.SILENT,
            _with_unbiased_variance(sync_batch_norm.CLAUSES[0])
            | {"training": Returns(variance=[1.7])},
            _VARIANCE_GIST,
            _UNBIASED,
            _USE_LAYERS,
        )
    ],
    "sync-batch-norm.on-cpu": [
        _note(
            Kind.SILENT,
            {"training": Returns(mean=[0.2], variance=[1.7])},
            Gist(
                (
                    "Training `SyncBatchNorm` on a CPU",
                    "possible on one process, with an unbiased running variance",
                    "possible, with a biased running variance",
                ),
                (
                    "在 CPU 上训练 `SyncBatchNorm`",
                    "限于单进程，全局方差为无偏估计",
                    "全局方差为有偏估计",
                ),
            ),
            Text(
                "It trains on a CPU only with no process group, and its running variance is unbiased.",
                "只有在没有进程组时才能在 CPU 上训练，且全局方差使用无偏估计。",
            ),
            _USE_LAYERS,
        )
    ],
    "sync-batch-norm.constructor": [
        _KEYS_NOTE,
        _NO_AFFINE_NOTE,
        _eps_first({"positional": Returns(momentum=0.1, epsilon=1e-5)}),
    ],
    "convert.keeps-mode": [
        _note(
            Kind.SILENT,
            {"hook": Returns(hooks=[0])},
            Gist(
                (
                    "A converted layer's mode and hooks",
                    "the mode kept and the hooks lost",
                    "both kept",
                ),
                ("转换后各层的模式和 hook", "模式保留，hook 丢失", "都会保留"),
            ),
            Text(
                "The mode is kept, but forward hooks are lost.", "模式会保留，但前向 hook 会丢失。"
            ),
            Text("Add hooks after converting.", "请在转换之后再注册 hook。"),
        )
    ],
    "convert.shared-layer": [
        _note(
            Kind.SILENT,
            conversion.SPLIT,
            Gist(
                ("A shared layer after conversion", "split in two", "still shared"),
                ("转换之后，共享的层", "被拆成两个", "仍然共享"),
            ),
            Text(
                "As in Paddle, only the first of two attributes is converted, and two parents get two layers.",
                "与 Paddle 相同：两个属性中只有第一个被转换，两个父层则得到两个层。",
            ),
            Text("Convert the layer first, and share it afterwards.", "请先转换该层，再共享。"),
        )
    ],
    "signature.batch-norm": [_eps_first({"positional@2.0": Returns(momentum=0.999, epsilon=0.25)})],
}


def with_pytorch_notes(clause: Clause) -> Clause:
    return replace(clause, notes=(*clause.notes, *_NOTES.get(clause.id, ())))
