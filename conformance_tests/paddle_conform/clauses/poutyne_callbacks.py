"""Poutyne's callbacks beside Paddle's classes. The cases run in a real ``poutyne.Model.fit``."""

from typing import Any

from ..model import Case, Clause, Returns, Text
from .building import call, case, parameters


def _fit(
    name: str,
    callback: str,
    limit: float,
    grads: list[Any],
    applied: list[Any],
    batches_per_step: int = 1,
) -> Case:
    request = {
        "kind": "poutyne_fit",
        "callback": call(f"paddle_ref.callbacks.{callback}", parameters(*range(len(grads))), limit),
        "grads": grads,
        "batch_size": 4,
        "batches_per_step": batches_per_step,
    }
    return case(name, request, Returns(weights=[[-value for value in grad] for grad in applied]))


CLAUSES = (
    Clause(
        "poutyne.counterparts",
        Text(
            "Poutyne's `ClipNorm` clips by the global norm", "Poutyne 的 `ClipNorm` 按全局范数裁剪"
        ),
        Text(
            "Despite its name, `ClipNorm` corresponds to `ClipGradByGlobalNorm`: with limit 6.5, [3, 4] and [12] are both halved. It adds PyTorch's 1e-6 to the norm, so a norm of 5e-7 under a limit of 1e-6 is cut by a third, while Paddle leaves it unchanged. `ClipValue(parameters, c)` corresponds to `ClipGradByValue(c)`.",
            "虽然名字相近，`ClipNorm` 对应的却是 `ClipGradByGlobalNorm`：阈值为 6.5 时，[3, 4] 和 [12] 都减半。它和 PyTorch 一样会给范数加上 1e-6，因此阈值为 1e-6 时，范数 5e-7 的梯度会缩小三分之一，而 Paddle 不做改动。`ClipValue(parameters, c)` 对应 `ClipGradByValue(c)`。",
        ),
        [
            _fit("joint-norm", "ClipNorm", 6.5, [[3, 4], [12]], [[1.5, 2], [6]]),
            _fit("small-norm", "ClipNorm", 1e-6, [[3e-7, 4e-7]], [[2e-7, 8e-7 / 3]]),
            _fit("value", "ClipValue", 3.5, [[3, -4]], [[3, -3.5]]),
        ],
        exists="",
    ),
    Clause(
        "poutyne.accumulation",
        Text(
            "Gradient accumulation shrinks the limit of Poutyne's callbacks",
            "梯度累积会使 Poutyne 回调的阈值变小",
        ),
        Text(
            "With `batches_per_step` above 1, Poutyne runs the callbacks on the sum over examples, and divides by their number afterwards. With 8 examples to a step, a limit of 1 acts as 0.125. `attach_grad_clip` on the optimizer clips the mean, as Paddle does.",
            "`batches_per_step` 大于 1 时，Poutyne 先对各样本梯度之和调用回调，之后才除以样本数。每步 8 个样本时，阈值 1 的实际效果是 0.125。改为对优化器使用 `attach_grad_clip`，裁剪的就是平均梯度，与 Paddle 一致。",
        ),
        [
            _fit("norm", "ClipNorm", 1, [[3, 4]], [[0.075, 0.1]], batches_per_step=2),
            _fit("value", "ClipValue", 1, [[3, -4]], [[0.125, -0.125]], batches_per_step=2),
        ],
        exists="",
    ),
)
