"""What batch norm computes. Cases marked @1.x ask the same of ``fluid.dygraph.BatchNorm``."""

from typing import Any

from ..model import Case, Clause, Expectation, Gist, Kind, Note, Raises, Returns, Text
from . import formulas
from .building import BATCH_NORM_1D, FLUID_BATCH_NORM, batch_norm, call

X = [[0], [4]]
_STD = (4 + 1e-5) ** 0.5
NORMALIZED = [[-2 / _STD], [2 / _STD]]
BY_BATCH = Returns(y=NORMALIZED, mean=[0.2], variance=[1.3])
BY_RUNNING = Returns(y=[[0], [4 / (1 + 1e-5) ** 0.5]], mean=[0], variance=[1])
LAYOUTS = (
    ("1D", "NC", (4, 2)),
    ("1D", "NCL", (2, 2, 3)),
    ("1D", "NLC", (2, 3, 2)),
    ("1D", "NCHW", (2, 2, 3)),
    ("1D", "NHWC", (2, 3, 2)),
    ("2D", "NCHW", (2, 2, 3, 1)),
    ("2D", "NHWC", (2, 3, 1, 2)),
    ("3D", "NCDHW", (1, 2, 3, 1, 2)),
    ("3D", "NDHWC", (1, 3, 2, 1, 2)),
    ("3D", "NCHW", (1, 2, 3, 1, 2)),
    ("3D", "NHWC", (1, 3, 2, 1, 2)),
)


def both(
    name: str, x: Any, expect: Expectation, kwargs: dict[str, Any] | None = None, **options: Any
) -> list[Case]:
    return [
        batch_norm(f"{name}@{generation}", call(api, 1, **(kwargs or {})), x, expect, **options)
        for generation, api in (("1.x", FLUID_BATCH_NORM), ("2.0", BATCH_NORM_1D))
    ]


def trained(name: str, api: str, layout: str, shape: tuple[int, ...], **options: Any) -> Case:
    """Forward and backward on two channels, against the formula."""
    x, dy = formulas.pattern(*shape), formulas.pattern(*shape, stride=4)
    state = {"weight": [2, -0.5], "bias": [1, 3]}
    expected = formulas.batch_norm(
        x, dy, state["weight"], state["bias"], 1 if layout[1] == "C" else -1
    )
    layer = call(api, 2, **{"data_layout" if api == FLUID_BATCH_NORM else "data_format": layout})
    return batch_norm(name, layer, x, Returns(**expected), dy=dy, state=state, **options)


CLAUSES = (
    Clause(
        "batch-norm.normalize",
        Text(
            "Training normalizes each channel over the batch",
            "训练时对每个通道在整个 batch 上归一化",
        ),
        Text(
            "The output and all three gradients follow the formula, for 2-D to 5-D input. A `data_format` that starts with `NC` puts the channels on axis 1; any other puts them last.",
            "对 2 维到 5 维的输入，输出和三个梯度都符合公式。`data_format` 以 `NC` 开头表示通道在第 1 维，否则通道在最后一维。",
        ),
        [
            *(
                trained(f"{rank}-{layout}@2.0".lower(), f"paddle.nn.BatchNorm{rank}", layout, shape)
                for rank, layout, shape in LAYOUTS
            ),
            trained("1d-nc-with-3d-input@2.0", BATCH_NORM_1D, "NC", (2, 2, 3)),
            *(
                trained(f"2d-{layout}@1.x".lower(), FLUID_BATCH_NORM, layout, shape)
                for rank, layout, shape in LAYOUTS
                if rank == "2D"
            ),
        ],
    ),
    Clause(
        "batch-norm.running-statistics",
        Text(
            "Momentum weighs the old value, and the variance is biased",
            "动量是旧值的权重，方差为有偏估计",
        ),
        Text(
            "Each training batch sets a running statistic to `momentum * old + (1 - momentum) * batch`. From mean 0 and variance 1, the batch [0, 4] with momentum 0.9 gives 0.2 and 1.3. In PyTorch momentum weighs the new value, and the running variance is unbiased.",
            "每个训练 batch 按 `momentum * 旧值 + (1 - momentum) * 当前值` 更新全局均值和方差。初始均值为 0、方差为 1，动量为 0.9 时，输入 [0, 4] 后得到 0.2 和 1.3。PyTorch 的动量是新值的权重，且全局方差使用无偏估计。",
        ),
        [
            *both("default", X, BY_BATCH),
            *both("momentum", X, Returns(mean=[1.5], variance=[3.25]), {"momentum": 0.25}),
            *both("two-batches", X, Returns(mean=[0.38], variance=[1.27]), batches=[X, [[1], [3]]]),
            batch_norm(
                "positional@2.0",
                call(BATCH_NORM_1D, 1, 0.25, 0.001),
                X,
                Returns(mean=[1.5], y=[[-2 / 4.001**0.5], [2 / 4.001**0.5]]),
            ),
            *both("momentum-none", X, Raises(), {"momentum": None}),
        ],
    ),
    Clause(
        "batch-norm.evaluation",
        Text("Evaluation uses the running statistics", "评估模式使用全局均值和方差"),
        Text(
            "After `eval()` a layer normalizes with its running statistics, and leaves them alone. Other layers keep their own mode.",
            "调用 `eval()` 后，该层使用全局均值和方差做归一化，且不更新它们。其他层的模式不受影响。",
        ),
        [
            *both("new-layer", X, BY_RUNNING, mode="eval"),
            *both(
                "given-state",
                X,
                Returns(y=[[-0.5], [5.5]], mean=[1], variance=[4]),
                {"epsilon": 0.0},
                mode="eval",
                state={"mean": [1], "variance": [4], "weight": [3], "bias": [1]},
            ),
            *both("another-layer", X, BY_BATCH, second_layer=True),
        ],
        [
            Note(
                "up to 1.7",
                Kind.SILENT,
                {"another-layer@*": BY_RUNNING},
                Gist(
                    (
                        "`eval()` on one layer",
                        "applied to every layer",
                        "applied to that layer only",
                    ),
                    ("对一层调用 `eval()`", "切换所有层", "只切换该层"),
                ),
                Text(
                    "`eval()` on any layer switches every layer.",
                    "对任意一层调用 `eval()` 都会切换所有层。",
                ),
                Text(
                    "From 1.8, call `eval()` on each model that you evaluate.",
                    "从 1.8 起，请对每个要评估的模型分别调用 `eval()`。",
                ),
            ),
        ],
    ),
    Clause(
        "batch-norm.use-global-stats",
        Text("`use_global_stats` overrides the mode", "`use_global_stats` 优先于训练或评估模式"),
        Text(
            "In `BatchNorm1D/2D/3D`, `True` always uses the running statistics and never updates them. `False` always uses the batch and updates them, even after `eval()`. `None` uses the batch in training and the running statistics in evaluation. In the old `BatchNorm`, the default `False` means what `None` means here, so do not copy it into a new layer.",
            "在 `BatchNorm1D/2D/3D` 中，`True` 表示始终使用全局均值和方差且不更新；`False` 表示始终使用当前 batch 的统计量并更新，即使调用了 `eval()`；`None` 表示跟随模式。旧版 `BatchNorm` 的默认值是 `False`，含义是跟随模式，迁移时不要照搬。",
        ),
        [
            *both("true-in-training", X, BY_RUNNING, {"use_global_stats": True}),
            batch_norm(
                "true-with-attr@1.x",
                call(
                    FLUID_BATCH_NORM,
                    1,
                    use_global_stats=True,
                    param_attr=call("paddle.fluid.ParamAttr"),
                ),
                X,
                BY_RUNNING,
            ),
            batch_norm(
                "false-in-evaluation@1.x",
                call(FLUID_BATCH_NORM, 1, use_global_stats=False),
                X,
                BY_RUNNING,
                mode="eval",
            ),
            batch_norm(
                "false-in-evaluation@nn",
                call("paddle.nn.BatchNorm", 1, use_global_stats=False),
                X,
                BY_RUNNING,
                mode="eval",
            ),
            batch_norm(
                "true-in-training@nn",
                call("paddle.nn.BatchNorm", 1, use_global_stats=True),
                X,
                BY_RUNNING,
            ),
            batch_norm(
                "false-in-evaluation@2.0",
                call(BATCH_NORM_1D, 1, use_global_stats=False),
                X,
                BY_BATCH,
                mode="eval",
            ),
        ],
        [
            Note(
                "up to 2.5",
                Kind.BUG,
                {"true-in-training@[1n]*": Raises("build", "AttributeError")},
                Gist(
                    (
                        "The old `BatchNorm(use_global_stats=True)` with no `param_attr`",
                        "an error",
                        "accepted",
                    ),
                    (
                        "旧版 `BatchNorm(use_global_stats=True)` 不带 `param_attr`",
                        "会报错",
                        "可以使用",
                    ),
                ),
                Text(
                    "The old `BatchNorm` raises an error for `True` unless it has a `param_attr`.",
                    "旧版 `BatchNorm` 设为 `True` 时，如果没有给出 `param_attr` 就会报错。",
                ),
                Text("Add `param_attr=ParamAttr()`.", "请加上 `param_attr=ParamAttr()`。"),
            ),
        ],
        between_generations=Text(
            "`use_global_stats=False` after `eval()`: the running statistics in the old `BatchNorm`, the batch's in `BatchNorm1D/2D/3D`",
            "`eval()` 之后的 `use_global_stats=False`：旧版 `BatchNorm` 使用全局均值和方差，`BatchNorm1D/2D/3D` 使用当前 batch 的统计量",
        ),
    ),
    Clause(
        "batch-norm.lone-value",
        Text(
            "A batch with one value per channel is returned unchanged",
            "每个通道只有一个值时原样输出",
        ),
        Text(
            "In training, the output for such a batch equals the input. The bias is not added, and the running statistics are not updated. PyTorch raises `ValueError`.",
            "训练时，这样的输入会原样输出，不加偏置，也不更新统计量。PyTorch 则会抛出 `ValueError`。",
        ),
        both(
            "one-sample",
            [[5]],
            Returns(y=[[5]], dx=[[2]], d_bias=[0], mean=[0], variance=[1]),
            state={"bias": [1]},
            dy=[[2]],
        ),
    ),
    Clause(
        "batch-norm.epsilon",
        Text("`epsilon` is added to the variance", "`epsilon` 加在方差上"),
        Text(
            "It goes under the square root, and is not stored in the running variance. It may be 0, which PyTorch refuses.",
            "它加在根号内，不计入全局方差。它可以为 0，而 PyTorch 不允许。",
        ),
        [
            *both("zero", X, Returns(y=[[-1], [1]]), {"epsilon": 0.0}),
            *both(
                "small-variance",
                [[0], [0.06]],
                Returns(y=[[-0.75], [0.75]], variance=[0.90009]),
                {"epsilon": 0.0007},
            ),
            *both("large", X, Returns(y=[[-2 / 3], [2 / 3]], variance=[1.3]), {"epsilon": 5.0}),
        ],
        [
            Note(
                "up to 2.3",
                Kind.API,
                {"large@*": Raises("apply", saying="epsilon")},
                Gist(
                    ("An `epsilon` above 0.001", "an error", "accepted"),
                    ("大于 0.001 的 `epsilon`", "会报错", "可以使用"),
                ),
                Text("An `epsilon` above 0.001 raises an error.", "`epsilon` 大于 0.001 时报错。"),
                Text("Keep it at 0.001 or less.", "请使用不大于 0.001 的值。"),
            ),
        ],
    ),
    Clause(
        "batch-norm.bad-input",
        Text(
            "A wrong number of dimensions or channels, or a wrong format, raises an error",
            "维数、通道数或数据格式不对时报错",
        ),
        Text(
            "Each of these raises `ValueError`: input with a number of dimensions that the class does not take, input with the wrong number of channels, and a `data_format` that belongs to another class.",
            "以下情况都会抛出 `ValueError`：输入的维数与该类不符；通道数不符；使用了其他类的 `data_format`。",
        ),
        [
            batch_norm(
                "rank-1d", call(BATCH_NORM_1D, 1), [[[[0, 4]]]], Raises("apply", "ValueError")
            ),
            batch_norm(
                "rank-2d", call("paddle.nn.BatchNorm2D", 1), X, Raises("apply", "ValueError")
            ),
            batch_norm(
                "rank-3d",
                call("paddle.nn.BatchNorm3D", 1),
                [[[[0, 4]]]],
                Raises("apply", "ValueError"),
            ),
            batch_norm("channels", call(BATCH_NORM_1D, 2), X, Raises("apply", "ValueError")),
            batch_norm(
                "format",
                call(BATCH_NORM_1D, 1, data_format="NCDHW"),
                X,
                Raises("build", "ValueError"),
            ),
            batch_norm("channels@1.x", call(FLUID_BATCH_NORM, 2), X, Raises("apply", "ValueError")),
            batch_norm(
                "format@1.x",
                call(FLUID_BATCH_NORM, 1, data_layout="CHWN"),
                X,
                Raises("build", "ValueError"),
            ),
        ],
        [
            Note(
                "from 2.0",
                Kind.API,
                {"format": Raises("apply", "ValueError")},
                Gist(
                    (
                        "A wrong `data_format`",
                        "rejected in the forward pass",
                        "rejected by the constructor",
                    ),
                    ("不合法的 `data_format`", "到前向计算才报错", "在构造时报错"),
                ),
                Text(
                    "A wrong `data_format` raises an error only in the forward pass.",
                    "`data_format` 不合法时，要到前向计算才报错。",
                ),
                Text("Run one batch to check a new model.", "新模型请先运行一个 batch 加以检查。"),
            ),
            Note(
                "up to 1.8",
                Kind.API,
                {"channels@1.x": Raises("apply", "EnforceNotMet")},
                Gist(
                    ("The error for a wrong number of channels", "`EnforceNotMet`", "`ValueError`"),
                    ("通道数不符时的异常", "是 `EnforceNotMet`", "是 `ValueError`"),
                ),
                Text(
                    "A wrong number of channels raises `EnforceNotMet`.",
                    "通道数不符时抛出 `EnforceNotMet`。",
                ),
                Text("From 2.0, catch `ValueError`.", "从 2.0 起请捕获 `ValueError`。"),
            ),
            Note(
                "up to 2.4",
                Kind.API,
                {"format@1.x": Raises("apply", saying="CHWN")},
                Gist(
                    (
                        "A wrong `data_layout`",
                        "rejected in the forward pass",
                        "rejected by the constructor",
                    ),
                    ("不合法的 `data_layout`", "到前向计算才报错", "在构造时报错"),
                ),
                Text(
                    "The old `BatchNorm` raises an error for a wrong `data_layout` only in the forward pass, and the error's type varies by release.",
                    "旧版 `BatchNorm` 的 `data_layout` 不合法时，要到前向计算才报错，异常类型因版本而异。",
                ),
                Text("Run one batch to check a new model.", "新模型请先运行一个 batch 加以检查。"),
            ),
        ],
    ),
)
