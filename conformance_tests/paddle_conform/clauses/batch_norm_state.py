"""A batch-norm layer's parameters and state, and the options of the old ``BatchNorm``."""

from typing import Any

from ..model import Case, Clause, Expectation, Gist, Kind, Note, Raises, Returns, Text
from .batch_norm import BY_BATCH, BY_RUNNING, NORMALIZED, X, both
from .building import BATCH_NORM_1D, FLUID_BATCH_NORM, batch_norm, call, signature

KEYS = ["weight", "bias", "_mean", "_variance"]
_OLD = (("1.x", FLUID_BATCH_NORM), ("nn", "paddle.nn.BatchNorm"))
_OLD_ORDER = "num_channels, act=None, is_test=False, momentum=0.9, epsilon=1e-05, param_attr=None, bias_attr=None, dtype='float32', data_layout='NCHW', in_place=False, moving_mean_name=None, moving_variance_name=None, do_model_average_for_mean_and_var=True"
_OLD_TAIL = "use_global_stats=False, trainable_statistics=False"


def old_layers(
    name: str, expect: Expectation, kwargs: dict[str, Any], **options: Any
) -> list[Case]:
    return [
        batch_norm(f"{name}@{generation}", call(api, 1, **kwargs), X, expect, **options)
        for generation, api in _OLD
    ]


CLAUSES = (
    Clause(
        "batch-norm.state",
        Text("`state_dict()` has four keys", "state_dict 有四个键"),
        Text(
            "They are `weight`, `bias`, `_mean` and `_variance`, and start as ones, zeros, zeros and ones. There is no batch counter. With `weight_attr=False` and `bias_attr=False` the first two are frozen, and still there.",
            "四个键为 `weight`、`bias`、`_mean` 和 `_variance`，初始值依次为 1、0、0、1，没有 batch 计数器。设置 `weight_attr=False` 和 `bias_attr=False` 后，前两项被冻结，但仍然存在。",
        ),
        [
            *both(
                "default", None, Returns(keys=KEYS, weight=[1], bias=[0], mean=[0], variance=[1])
            ),
            batch_norm(
                "no-affine@2.0",
                call(BATCH_NORM_1D, 1, weight_attr=False, bias_attr=False),
                X,
                Returns(keys=KEYS, y=NORMALIZED),
            ),
        ],
        [
            Note(
                "1.6",
                Kind.API,
                {
                    "default@1.x": Returns(
                        keys=[f"layer/BatchNorm_0.{name}" for name in ("w_0", "b_0", "w_1", "w_2")]
                    )
                },
                Gist(
                    (
                        "The keys of `state_dict()`",
                        "generated names",
                        "`weight`, `bias`, `_mean` and `_variance`",
                    ),
                    (
                        "state_dict 的键名",
                        "是自动生成的",
                        "是 `weight`、`bias`、`_mean` 和 `_variance`",
                    ),
                ),
                Text("The keys are generated names.", "键名是自动生成的。"),
                Text(
                    "Rename them, in this order, before loading into a later release.",
                    "加载到更高版本之前，请按上述顺序重命名。",
                ),
            ),
            Note(
                "from 2.6",
                Kind.API,
                {"no-affine@2.0": Returns(keys=KEYS[2:], weight=None, bias=None, y=NORMALIZED)},
                Gist(
                    (
                        "A parameter with `weight_attr=False` or `bias_attr=False`",
                        "missing from `state_dict()`",
                        "frozen, but still in `state_dict()`",
                    ),
                    (
                        "`weight_attr` 或 `bias_attr` 为 `False` 的参数",
                        "不在 state_dict 中",
                        "被冻结但仍在 state_dict 中",
                    ),
                ),
                Text(
                    "With `False`, the parameter is `None` and its key is gone.",
                    "设为 `False` 时，对应的参数是 `None`，也没有对应的键。",
                ),
                Text(
                    "Expect the two keys to be missing or extra when you move a checkpoint.",
                    "跨版本加载 checkpoint 时，这两个键可能缺失或多余。",
                ),
            ),
        ],
    ),
    Clause(
        "batch-norm.statistics-are-parameters",
        Text("In Paddle the statistics are named parameters", "在 Paddle 中统计量也是带名字的参数"),
        Text(
            "`parameters()` lists four tensors, the running statistics among them. `name='n'` calls them `n_mean` and `n_variance`, does not change the keys of `state_dict()`, and cannot be used twice. In PyTorch and in the reference they are buffers.",
            "`parameters()` 返回四个 Tensor，其中包括全局均值和方差。`name='n'` 会把它们命名为 `n_mean` 和 `n_variance`，不改变 state_dict 的键，且同一个名字不能重复使用。在 PyTorch 和参考实现中，它们是 buffer。",
        ),
        [
            *both("count", None, Returns(parameter_count=4), paddle_only=True),
            batch_norm(
                "name",
                call(BATCH_NORM_1D, 1, name="n"),
                None,
                Returns(mean_name="n_mean", keys=KEYS),
                paddle_only=True,
            ),
            batch_norm(
                "name-twice",
                call(BATCH_NORM_1D, 1, name="n"),
                None,
                Raises("build", "ValueError"),
                second_layer=True,
                paddle_only=True,
            ),
        ],
    ),
    Clause(
        "batch-norm.old-layer",
        Text("The old `BatchNorm` has different arguments", "旧版 `BatchNorm` 的参数不同"),
        Text(
            "`fluid.dygraph.BatchNorm`, which lives on as `paddle.nn.BatchNorm`, takes `act` and `is_test` before `momentum`. `act` applies an activation, `is_test=True` uses the running statistics, and `trainable_statistics=True` uses the batch's in evaluation. `BatchNorm1D/2D/3D` has none of the three.",
            "`fluid.dygraph.BatchNorm`（即后来的 `paddle.nn.BatchNorm`）在 `momentum` 之前还有 `act` 和 `is_test` 两个参数。`act` 会附加激活函数；`is_test=True` 使用全局均值和方差；`trainable_statistics=True` 使评估模式也使用当前 batch 的统计量。`BatchNorm1D/2D/3D` 没有这三个参数。",
        ),
        [
            *(
                signature(
                    f"signature@{generation}",
                    api,
                    Returns(parameters=f"{_OLD_ORDER}, {_OLD_TAIL}".split(", ")),
                )
                for generation, api in _OLD
            ),
            *old_layers("act", Returns(y=[[0], NORMALIZED[1]]), {"act": "relu"}),
            *old_layers("is-test", BY_RUNNING, {"is_test": True}),
            *old_layers(
                "trainable-statistics", BY_BATCH, {"trainable_statistics": True}, mode="eval"
            ),
            batch_norm(
                "act@2.0", call(BATCH_NORM_1D, 1, act="relu"), X, Raises("build", "TypeError")
            ),
        ],
        [
            Note(
                "1.6",
                Kind.API,
                {
                    "signature@1.x": Returns(
                        parameters=f"name_scope, {_OLD_ORDER}, fuse_with_relu=False, {_OLD_TAIL}".split(
                            ", "
                        )
                    )
                },
                Gist(
                    ("The old `BatchNorm`'s first argument", "`name_scope`", "`num_channels`"),
                    ("旧版 `BatchNorm` 的第一个参数", "是 `name_scope`", "是 `num_channels`"),
                ),
                Text(
                    "The first argument is `name_scope`, and there is a `fuse_with_relu`.",
                    "第一个参数是 `name_scope`，另外还有 `fuse_with_relu` 参数。",
                ),
                Text("Drop both from 1.7.", "从 1.7 起请去掉这两个参数。"),
            ),
            Note(
                "1.7 to 2.6",
                Kind.BUG,
                {"is-test@*": BY_BATCH},
                Gist(
                    ("`is_test=True`", "ignored", "applied"),
                    ("`is_test=True`", "被忽略", "会生效"),
                ),
                Text("`is_test=True` is ignored.", "`is_test=True` 被忽略。"),
                Text(
                    "Remove it, and call `eval()` where you mean it.",
                    "请去掉该参数，需要时调用 `eval()`。",
                ),
                silent=True,
            ),
            Note(
                "1.7",
                Kind.SILENT,
                {"trainable-statistics@*": BY_RUNNING},
                Gist(
                    ("`trainable_statistics=True`", "ignored", "applied"),
                    ("`trainable_statistics=True`", "被忽略", "会生效"),
                ),
                Text(
                    "`trainable_statistics=True` is ignored.",
                    "`trainable_statistics=True` 被忽略。",
                ),
                Text(
                    "Remove it to keep 1.7's numbers on a later release.",
                    "要在更高版本上保持 1.7 的数值，请去掉该参数。",
                ),
            ),
        ],
        between_generations=Text(
            "`act`: an activation in the old `BatchNorm`, a `TypeError` in `BatchNorm1D/2D/3D`",
            "`act` 参数：旧版 `BatchNorm` 会附加激活函数，`BatchNorm1D/2D/3D` 抛出 `TypeError`",
        ),
    ),
)
