"""A batch-norm layer's parameters and state, and the options of the old ``BatchNorm``."""

from typing import Any

from ..model import Case, Clause, Expectation, Kind, Note, Raises, Returns, Text
from ..releases import between
from .batch_norm import BY_BATCH, BY_RUNNING, NORMALIZED, X, both
from .building import (
    BATCH_NORM_1D,
    FLUID_BATCH_NORM,
    FROM_26,
    ONLY_20,
    UP_TO_20,
    batch_norm,
    call,
    signature,
)

KEYS = ["weight", "bias", "_mean", "_variance"]
_OLD = (("1.x", FLUID_BATCH_NORM), ("nn", "paddle.nn.BatchNorm"))
# One step of rate 1 takes the weight from 1 to -1, and the bias from 0 to -4.
_DY = [[1], [3]]
_BIAS_TRAINS, _WEIGHT_TRAINS = Returns(weight=[1], bias=[-4]), Returns(weight=[-1], bias=[0])
_BOTH_TRAIN = Returns(weight=[-1], bias=[-4])
_USE_RATE = Text(
    "On 2.6 and later, `ParamAttr(learning_rate=0)` freezes one of them alone.",
    "在 2.6 及以后的版本中，可以用 `ParamAttr(learning_rate=0)` 单独冻结其中一个。",
)
_OLD_ORDER = "num_channels, act=None, is_test=False, momentum=0.9, epsilon=1e-05, param_attr=None, bias_attr=None, dtype='float32', data_layout='NCHW', in_place=False, moving_mean_name=None, moving_variance_name=None, do_model_average_for_mean_and_var=True"
_OLD_TAIL = "use_global_stats=False, trainable_statistics=False"


def _new(name: str, expect: Expectation, **kwargs: Any) -> Case:
    return batch_norm(f"{name}@2.0", call(BATCH_NORM_1D, 1, **kwargs), X, expect, dy=_DY)


def _old(name: str, expect: Expectation, kwargs: dict[str, Any], **options: Any) -> list[Case]:
    return [
        batch_norm(f"{name}@{generation}", call(api, 1, **kwargs), X, expect, **options)
        for generation, api in _OLD
    ]


def _fluid_attr(name: str, **attr: Any) -> Case:
    return batch_norm(
        f"{name}@1.x",
        call(FLUID_BATCH_NORM, 1, param_attr=call("paddle.fluid.ParamAttr", **attr)),
        X,
        _BIAS_TRAINS,
        dy=_DY,
    )


CLAUSES = (
    Clause(
        "batch-norm.state",
        Text("The state has four keys", "state_dict 有四个键"),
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
                ("1.6.1",),
                Kind.API,
                {
                    "default@1.x": Returns(
                        keys=[f"layer/BatchNorm_0.{name}" for name in ("w_0", "b_0", "w_1", "w_2")]
                    )
                },
                Text("The keys are generated names.", "键名是自动生成的。"),
                Text(
                    "Rename them, in this order, before loading into a later release.",
                    "加载到更高版本之前，请按上述顺序重命名。",
                ),
            ),
            Note(
                FROM_26,
                Kind.API,
                {"no-affine@2.0": Returns(keys=KEYS[2:], weight=None, bias=None, y=NORMALIZED)},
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
            "`parameters()` lists four tensors, the running statistics among them. `name='n'` calls them `n_mean` and `n_variance`, leaves the state's keys alone, and cannot be used twice. In PyTorch and in the reference they are buffers.",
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
        "batch-norm.freeze-one",
        Text("The weight and the bias freeze separately", "权重和偏置可以单独冻结"),
        Text(
            "`False`, `ParamAttr(trainable=False)`, `ParamAttr(learning_rate=0)` and `stop_gradient` each freeze that one parameter. The other still trains. `True` is the same as `None`.",
            "`False`、`ParamAttr(trainable=False)`、`ParamAttr(learning_rate=0)` 和 `stop_gradient` 都只冻结对应的那一个参数，另一个照常训练。`True` 与 `None` 等价。",
        ),
        [
            _new("neither", _BOTH_TRAIN),
            _new("true", _BOTH_TRAIN, weight_attr=True),
            _new("weight-false", _BIAS_TRAINS, weight_attr=False),
            _new("bias-false", _WEIGHT_TRAINS, bias_attr=False),
            _new(
                "untrainable", _BIAS_TRAINS, weight_attr=call("paddle.ParamAttr", trainable=False)
            ),
            _new(
                "rate-zero", _BIAS_TRAINS, weight_attr=call("paddle.ParamAttr", learning_rate=0.0)
            ),
            batch_norm(
                "stop-gradient@2.0",
                call(BATCH_NORM_1D, 1),
                X,
                _BIAS_TRAINS,
                dy=_DY,
                freeze=["weight"],
            ),
            _fluid_attr("untrainable", trainable=False),
            _fluid_attr("rate-zero", learning_rate=0.0),
            *_old("weight-false", _BIAS_TRAINS, {"param_attr": False}, dy=_DY),
            *_old("bias-false", _WEIGHT_TRAINS, {"bias_attr": False}, dy=_DY),
        ],
        [
            Note(
                UP_TO_20,
                Kind.API,
                {"*-false@1.x": Raises()},
                Text(
                    "The old `BatchNorm` raises for `False`.", "旧版 `BatchNorm` 不接受 `False`。"
                ),
                Text("Use `ParamAttr(learning_rate=0)`.", "请使用 `ParamAttr(learning_rate=0)`。"),
            ),
            Note(
                ONLY_20,
                Kind.BUG,
                {
                    "true@2.0": Raises("build", "AttributeError"),
                    "*-false@nn": Raises("build"),
                    "*-false@2.0": Raises("backward"),
                    "rate-zero@2.0": Raises("backward"),
                    "stop-gradient@2.0": Raises("backward"),
                },
                Text(
                    "Freezing one of the two raises, at the latest in the backward pass. `True` raises too.",
                    "只冻结其中一个会报错，最迟发生在反向传播时。传入 `True` 也会报错。",
                ),
                Text(
                    "Freeze both or neither, or leave the parameter out of the optimizer.",
                    "请同时冻结两者或都不冻结，或者不把该参数交给优化器。",
                ),
            ),
            Note(
                ONLY_20,
                Kind.BUG,
                {"untrainable@*": _BOTH_TRAIN},
                Text(
                    "A weight with `trainable=False` trains anyway.",
                    "设置了 `trainable=False` 的权重仍会被训练。",
                ),
                Text("Leave the parameter out of the optimizer.", "请不要把该参数交给优化器。"),
                silent=True,
            ),
            Note(
                FROM_26,
                Kind.BUG,
                {
                    "weight-false@*": Returns(weight=None, bias=[0]),
                    "bias-false@*": Returns(weight=[1], bias=None),
                    "untrainable@2.0": Returns(weight=[1], bias=[0]),
                    "stop-gradient@2.0": Returns(weight=[1], bias=[0]),
                },
                Text(
                    "With `False`, `trainable=False` or `stop_gradient` on one, the other gets no gradient either.",
                    "对其中一个使用 `False`、`trainable=False` 或 `stop_gradient` 后，另一个也得不到梯度。",
                ),
                _USE_RATE,
                silent=True,
            ),
        ],
    ),
    Clause(
        "batch-norm.old-layer",
        Text("The old `BatchNorm` has other arguments", "旧版 `BatchNorm` 的参数不同"),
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
            *_old("act", Returns(y=[[0], NORMALIZED[1]]), {"act": "relu"}),
            *_old("is-test", BY_RUNNING, {"is_test": True}),
            *_old("trainable-statistics", BY_BATCH, {"trainable_statistics": True}, mode="eval"),
            batch_norm(
                "act@2.0", call(BATCH_NORM_1D, 1, act="relu"), X, Raises("build", "TypeError")
            ),
        ],
        [
            Note(
                ("1.6.1",),
                Kind.API,
                {
                    "signature@1.x": Returns(
                        parameters=f"name_scope, {_OLD_ORDER}, fuse_with_relu=False, {_OLD_TAIL}".split(
                            ", "
                        )
                    )
                },
                Text(
                    "The first argument is `name_scope`, and there is a `fuse_with_relu`.",
                    "第一个参数是 `name_scope`，另外还有 `fuse_with_relu` 参数。",
                ),
                Text("Drop both from 1.7.", "从 1.7 起请去掉这两个参数。"),
            ),
            Note(
                between("1.7.2", "2.6.2"),
                Kind.BUG,
                {"is-test@*": BY_BATCH},
                Text("`is_test=True` is ignored.", "`is_test=True` 被忽略。"),
                Text(
                    "Remove it, and call `eval()` where you mean it.",
                    "请去掉该参数，需要时调用 `eval()`。",
                ),
                silent=True,
            ),
            Note(
                ("1.7.2",),
                Kind.SILENT,
                {"trainable-statistics@*": BY_RUNNING},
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
    ),
)
